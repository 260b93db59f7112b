package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

// writeExample returns a function from the root package's examples.
func writeExample(t *testing.T, name string) string {
	function := regexp.MustCompile(`(?s)\nfunc ` + name + `\(.*?\n\}\n`).FindString(readSource(t, "example_test.go"))
	require.NotEmpty(t, function, "example_test.go has no function %s", name)
	return "```go" + strings.Replace(function, "func ExampleNew(", "func main(", 1) + "```\n"
}

func TestTheManualsGoComesFromCompiledExamples(t *testing.T) {
	for _, p := range readManual(t) {
		for _, block := range p.blocks {
			assert.False(t, block.info == "go" && !block.generated, "%s needs this as an example in example_test.go:\n%s", p.path, block.text)
		}
	}
}

// A block of "yaml" is a gateway's config, and one of "yaml tenant" a tenant's. Any other word names another program.
func TestTheManualsConfigsLoad(t *testing.T) {
	m := readManual(t)
	for _, assignment := range os.Environ() {
		name, _, _ := strings.Cut(assignment, "=")
		if strings.HasPrefix(name, "HOLDFAST_") || strings.HasPrefix(name, "OPENAI_") {
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("ANTHROPIC_API_KEY", "a-key")
	t.Setenv("OPENAI_API_KEY", "another")
	gateway, err := config.Load("", known())
	require.NoError(t, err)

	for _, p := range m {
		for _, block := range p.blocks {
			switch block.info {
			case "yaml":
				assert.NoError(t, loadExample(t, block.text), "%s:\n%s", p.path, block.text)
			case "yaml tenant":
				settings, err := config.ParseTenant([]byte(block.text))
				if err == nil {
					_, err = gateway.Host("acme", settings, known())
				}
				assert.NoError(t, err, "%s:\n%s", p.path, block.text)
			}
		}
	}
}

func loadExample(t *testing.T, text string) error {
	for _, reference := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(text, -1) {
		t.Setenv(reference[1], "value-of-"+reference[1])
	}
	t.Setenv("DATABASE_URL", "postgres://db.internal/holdfast")
	return config.Draft{Text: text}.Check(filepath.Join(t.TempDir(), "holdfast.yaml"), known())
}

func TestTheManualsCommandLinesParse(t *testing.T) {
	for _, p := range readManual(t) {
		for _, block := range p.blocks {
			if block.info == "sh" || block.info == "console" {
				checkCommands(t, p.path, block.text, true)
			}
		}
		checkCommands(t, p.path, strings.Join(p.spans, "\n"), false)
	}

	root := new(app).rootCommand()
	for _, verb := range root.Commands() {
		for _, cmd := range append(verb.Commands(), verb) {
			checkCommands(t, cmd.CommandPath(), cmd.Example, true)
		}
	}
}

func TestTheCommandsThatMessagesNameExist(t *testing.T) {
	mention := regexp.MustCompile("`(holdfast [a-z][^`\"\n]*)`")
	require.NoError(t, fs.WalkDir(os.DirFS(repository), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.IsDir() && slices.Contains([]string{".git", "e2e"}, path):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			for _, found := range mention.FindAllStringSubmatch(readSource(t, path), -1) {
				checkCommands(t, path, found[1], false)
			}
		}
		return err
	}))
}

var (
	shellWords = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+|\n`)
	// runners are what may stand before the program's name in a command.
	runners = regexp.MustCompile(`^(\$ |\w+=\S+ |sudo \S+ |docker (compose )?exec \S+ |go run )*$`)
)

// checkCommands parses each call of holdfast in a script. Unless it is whole, a call may lack its arguments.
func checkCommands(t *testing.T, place, script string, whole bool) {
	var words []string
	for _, word := range shellWords.FindAllString(script+"\n", -1) {
		if !slices.Contains([]string{"\n", "&&", "|", ">", "<", "#"}, word) {
			words = append(words, strings.Trim(word, `'"`))
			continue
		}
		for i, program := range slices.Backward(words) {
			if (program == "holdfast" || program == "./cmd/holdfast") && runners.MatchString(strings.Join(append(words[:i:i], ""), " ")) {
				assert.NoError(t, parseCommand(words[i+1:], whole), "%s: %s", place, words)
				break
			}
		}
		words = nil
	}
}

func parseCommand(args []string, whole bool) error {
	cmd, rest, err := new(app).rootCommand().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil && (whole || !strings.Contains(err.Error(), "is missing")) {
		return err
	}
	return nil
}
