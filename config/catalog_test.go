package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCatalogPricesEachVendorsDefaultModel(t *testing.T) {
	for _, v := range vendors() {
		if v.Model == "" || v.ID == "openrouter" {
			continue
		}
		m := lookUp(v.ID, v.Model)
		require.True(t, m.Priced(), v.Model)
		require.Greater(t, m.ContextWindow, contextWindowDefault, v.Model)
		require.Less(t, *m.CacheReadPrice, *m.InputPrice, v.Model)
		require.Less(t, *m.InputPrice, *m.OutputPrice, v.Model)
	}
}

func TestADatedModelIsListedAsItsAlias(t *testing.T) {
	require.Equal(t, Model{
		ContextWindow: 136_000, MaxOutput: 64_000,
		InputPrice: new(1.0), OutputPrice: new(5.0), CacheReadPrice: new(0.1), CacheWritePrice: new(1.25),
	}, lookUp("anthropic", "claude-haiku-4-5-20251001"))
	require.Equal(t, lookUp("openai", "gpt-5.5"), lookUp("openai", "gpt-5.5-2026-04-23"))
}

func TestAModelIsNotMistakenForOneWithAShorterName(t *testing.T) {
	for _, name := range []string{"gpt-5.5-pro", "gpt-5.5-pro-2026-04-23", "gpt-5.5-20b", "gpt-5.55", "gpt", ""} {
		require.Zero(t, lookUp("openai", name), name)
	}
	require.Zero(t, lookUp("gemini", "unheard-of"))
}

func TestAnotherProviderGetsTheWindowAndNoPrice(t *testing.T) {
	want := Model{ContextWindow: 872_000, MaxOutput: 128_000}
	require.Equal(t, want, lookUp("proxy", "claude-sonnet-5-5"))
	require.Equal(t, want, lookUp("openai", "claude-sonnet-5-5"))
	require.Equal(t, want, lookUp("openrouter", "anthropic/claude-sonnet-5.5:nitro"))
}

func TestAPricedWindowEndsWhereThePriceRises(t *testing.T) {
	require.Equal(t, 272_000, lookUp("openai", "gpt-5.5").ContextWindow)
	require.Equal(t, 922_000, lookUp("openrouter", "openai/gpt-5.5").ContextWindow)
}

func TestALocalModelIsFreeAndSmallWhateverItsName(t *testing.T) {
	require.Equal(t, Model{ContextWindow: 32_000, InputPrice: new(0.0), OutputPrice: new(0.0)}, lookUp("ollama", "deepseek-v4-pro"))
}

func TestTheDefaultTranscriberHasAPrice(t *testing.T) {
	m := Config{}.Describe("openai/gpt-4o-mini-transcribe")
	require.Equal(t, []*float64{new(1.25), new(5.0)}, []*float64{m.InputPrice, m.OutputPrice})
}

func BenchmarkLookUp(b *testing.B) {
	for b.Loop() {
		lookUp("anthropic", "claude-haiku-4-5-20251001")
	}
}

func TestTheManualHasTheCatalogsFigures(t *testing.T) {
	manual, err := os.ReadFile("../docs/models.md")
	require.NoError(t, err)
	rows := regexp.MustCompile(`(?m)^\| (.*?) \| (\d.*) \|$`).FindAllStringSubmatch(strings.Split(string(manual), "\n## ")[2], -1)
	require.NotEmpty(t, rows)

	for _, row := range rows {
		figures := strings.Fields(strings.NewReplacer(",", "", `\*`, "", "|", "").Replace(row[2]))
		want := strings.ReplaceAll(strings.Join(figures, " "), "as input", figures[2])
		for name := range strings.SplitSeq(strings.ReplaceAll(row[1], "`", ""), ", ") {
			vendor, _ := listed(name)
			m := Config{}.Describe(vendor + "/" + name)
			require.True(t, m.Priced(), name)
			require.Equal(t, want, fmt.Sprint(m.ContextWindow, m.MaxOutput, *m.InputPrice, *m.OutputPrice, *m.CacheReadPrice, *m.CacheWritePrice), name)
		}
	}
}
