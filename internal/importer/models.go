package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

const contextWindowLeast = 2000

type modelEntry struct {
	Model           string   `yaml:"model"`
	ContextWindow   int      `yaml:"context_window,omitempty"`
	MaxOutput       int      `yaml:"max_output,omitempty"`
	InputPrice      *float64 `yaml:"input_price,omitempty"`
	OutputPrice     *float64 `yaml:"output_price,omitempty"`
	CacheReadPrice  *float64 `yaml:"cache_read_price,omitempty"`
	CacheWritePrice *float64 `yaml:"cache_write_price,omitempty"`
}

// models gives each agent its own. A provider that would keep the gateway from starting, for want
// of a key or an address, is carried only if an agent cannot do without it.
func (t *translation) models() {
	t.readAliases()
	needed := map[string]bool{} // by OpenClaw's name
	for _, name := range t.root.At("models", "providers").Keys() {
		needed[name] = false
	}
	for _, profile := range t.sharedProfiles() {
		if address, _ := builtIn(providerID(profile.Provider)); address != "" && profile.Type == "api_key" {
			needed[profile.Provider] = false
		}
	}
	for _, id := range t.agentIDs() {
		a := t.file.Agents[id]
		a.Model, a.Fallbacks = t.modelsOf(id, a.setting)
		for i, model := range append([]string{a.Model}, a.Fallbacks...) {
			name, _, _ := strings.Cut(model, "/")
			needed[name] = needed[name] || i == 0
		}
	}

	for _, name := range slices.Sorted(maps.Keys(needed)) {
		p := t.provider(name)
		if p.SpareKeys = slices.DeleteFunc(p.SpareKeys, func(key string) bool { return !t.available(key) }); needed[name] || t.available(p.BaseURL+p.APIKey) {
			t.file.Providers[providerID(name)] = p
			t.describe(name)
		} else {
			t.notes.add("the provider "+name, "it needs %s, and no agent's first model is there; set that, and import again", strings.Join(variablesIn(p.BaseURL+p.APIKey), " and "))
		}
	}
	for _, id := range t.agentIDs() {
		t.settleModels(id, t.file.Agents[id])
	}
	t.nameAliases()
	t.noteOtherProfiles()
}

func (t *translation) readAliases() {
	t.aliases = map[string]string{}
	listed := t.root.At("agents", "defaults", "models")
	for _, model := range listed.Keys() {
		if alias := listed.At(model, "alias").Text(); alias != "" {
			t.aliases[strings.ToLower(alias)] = model
		}
	}
}

// modelsOf returns an agent's as provider/name, in OpenClaw's spelling.
func (t *translation) modelsOf(id string, entry *openclaw.Setting) (first string, fallbacks []string) {
	read := func(model *openclaw.Setting) (string, *openclaw.Setting) {
		if model.IsObject() {
			return model.At("primary").Text(), model.At("fallbacks")
		}
		return model.Text(), nil
	}
	usual, usualSpares := read(t.root.At("agents", "defaults", "model"))
	first, spares := read(entry.At("model"))
	if first == "" {
		first, spares = usual, cmp.Or(spares, usualSpares)
	}

	if first = t.unalias(first); !strings.Contains(first, "/") {
		vendor, _ := config.VendorByID("openai")
		first = vendor.ID + "/" + cmp.Or(first, vendor.Model)
		t.notes.add("the model of agent "+id, "the config names no provider, so it is %s; see agents.%s.model", first, id)
	}
	for _, model := range spares.Texts() {
		fallbacks = append(fallbacks, t.unalias(model))
	}
	return first, fallbacks
}

func (t *translation) unalias(model string) string {
	return cmp.Or(t.aliases[strings.ToLower(model)], model)
}

// carriedModel returns Holdfast's name for one of OpenClaw's models, if its provider is carried.
func (t *translation) carriedModel(model string) (string, bool) {
	provider, name, _ := strings.Cut(t.unalias(model), "/")
	_, carried := t.file.Providers[providerID(provider)]
	return providerID(provider) + "/" + name, carried && name != ""
}

func (t *translation) settleModels(id string, a *agentEntry) {
	a.Model, _ = t.carriedModel(a.Model)
	wanted := a.Fallbacks
	a.Fallbacks = nil
	for _, fallback := range wanted {
		if model, carried := t.carriedModel(fallback); carried {
			a.Fallbacks = append(a.Fallbacks, model)
		} else {
			t.notes.add("the fallback "+fallback+" of agent "+id, "its provider is not imported")
		}
	}
}

// describe carries what a provider's entry says of its models.
func (t *translation) describe(provider string) {
	price := func(setting *openclaw.Setting) *float64 {
		if setting == nil || setting.Number() < 0 {
			return nil
		}
		return new(setting.Number())
	}
	for _, s := range t.root.At("models", "providers", provider, "models").Items() {
		model, carried := t.carriedModel(provider + "/" + s.At("id").Text())
		s.At("name").Settle()
		m := modelEntry{Model: model, MaxOutput: max(0, int(s.At("maxTokens").Number()))}
		if window := int(cmp.Or(s.At("contextTokens"), s.At("contextWindow")).Number()); window >= contextWindowLeast {
			m.ContextWindow = window
		}
		if in, out := price(s.At("cost", "input")), price(s.At("cost", "output")); in != nil && out != nil {
			m.InputPrice, m.OutputPrice = in, out
			m.CacheReadPrice, m.CacheWritePrice = price(s.At("cost", "cacheRead")), price(s.At("cost", "cacheWrite"))
		}
		if carried {
			t.file.Models[idOf(model)] = m
		}
	}
}

// nameAliases makes each alias the id of its model's entry.
func (t *translation) nameAliases() {
	for _, alias := range slices.Sorted(maps.Keys(t.aliases)) {
		model, carried := t.carriedModel(alias)
		if !carried {
			t.notes.add("the alias "+alias, "its provider is not imported")
			continue
		}
		entry := t.file.Models[idOf(model)]
		delete(t.file.Models, idOf(model))
		entry.Model = model
		t.file.Models[idOf(alias)] = entry
	}
}
