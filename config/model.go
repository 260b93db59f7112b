package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	contextWindowDefault = 128_000
	contextWindowMin     = 2_000
	maxOutputDefault     = 16_000
	modelBytesMax        = 200
)

// Model is what the gateway needs to know of a model. Its id is a short name for it.
// A price is nil if it is not known.
type Model struct {
	// The `provider/name` that this entry describes. The id can stand for it wherever a model is named.
	Model string `mapstructure:"model"`
	// In tokens. See docs/requests.md#compaction.
	// Default: the catalog's, else `128000`
	ContextWindow int `mapstructure:"context_window"`
	// In tokens, for an API that must be told.
	// Default: the catalog's, else `16000`
	MaxOutput int `mapstructure:"max_output"`
	// `none`, `low`, `medium` or `high`. See docs/models.md#reasoning.
	// Default: the provider's choice
	Reasoning string `mapstructure:"reasoning"`

	// US dollars for a million tokens of input; `0` if they are free.
	// Default: the catalog's
	InputPrice *float64 `mapstructure:"input_price" holds:"price"`
	// The same for output. Give both or neither.
	// Default: the catalog's
	OutputPrice *float64 `mapstructure:"output_price" holds:"price"`
	// The same for input that is read from the cache.
	// Default: the catalog's, else `input_price`
	CacheReadPrice *float64 `mapstructure:"cache_read_price" holds:"price"`
	// The same for input that is written to it.
	// Default: the catalog's, else `input_price`
	CacheWritePrice *float64 `mapstructure:"cache_write_price" holds:"price"`
}

// Describe returns what is known of provider/name: from the config, or else from
// the catalog, or else by default.
func (c Config) Describe(model string) Model {
	m := Model{Model: model}
	for _, entry := range c.Models {
		if entry.Model == model {
			m = entry
		}
	}
	listed := lookUp(Agent{Model: model}.SplitModel())
	m.ContextWindow = cmp.Or(m.ContextWindow, listed.ContextWindow, contextWindowDefault)
	m.MaxOutput = cmp.Or(m.MaxOutput, listed.MaxOutput, maxOutputDefault)
	if m.InputPrice == nil {
		m.InputPrice, m.OutputPrice = listed.InputPrice, listed.OutputPrice
		m.CacheReadPrice, m.CacheWritePrice = cmp.Or(m.CacheReadPrice, listed.CacheReadPrice), cmp.Or(m.CacheWritePrice, listed.CacheWritePrice)
	}
	m.CacheReadPrice, m.CacheWritePrice = cmp.Or(m.CacheReadPrice, m.InputPrice), cmp.Or(m.CacheWritePrice, m.InputPrice)
	return m
}

// FindModel returns provider/name for that, or for the id of an entry under `models`.
func (c Config) FindModel(name string) (string, error) {
	provider, rest := Agent{Model: c.unalias(name)}.SplitModel()
	provider, known := indexOf(c.Providers).find(provider)
	model := provider + "/" + rest
	if !known || rest == "" || len(model) > modelBytesMax || rest != printable(rest) || strings.ContainsAny(rest, " `") {
		err := fmt.Errorf("model must be provider/name, where provider is one of: %s", strings.Join(slices.Sorted(maps.Keys(c.Providers)), ", "))
		if len(c.Models) > 0 {
			err = fmt.Errorf("%w; or else one of: %s", err, strings.Join(slices.Sorted(maps.Keys(c.Models)), ", "))
		}
		return "", err
	}
	return model, c.Countable(model)
}

func (c Config) unalias(name string) string {
	return cmp.Or(c.Models[strings.ToLower(name)].Model, name)
}

// resolveModels needs c's providers resolved.
func resolveModels(c Config, r *report) map[string]Model {
	providers, described := indexOf(c.Providers), map[string]string{}

	return resolveEach(r, "models", c.Models, func(at key, id string, m Model) Model {
		m.Model = resolveModel(r, at.child("model"), m.Model, providers)
		if other, taken := described[m.Model]; taken {
			r.add(at.child("model"), "is also the model of models."+other, "keep one")
		}
		described[m.Model] = id

		if m.ContextWindow != 0 && m.ContextWindow < contextWindowMin {
			r.add(at.child("context_window"), "is too small for a request", "write it in tokens, such as 32000")
		}
		m.MaxOutput = positive(r, at.child("max_output"), m.MaxOutput, 0)
		if m.Reasoning != "" {
			m.Reasoning = oneOf(r, at.child("reasoning"), m.Reasoning, "none", "low", "medium", "high")
		}
		if (m.InputPrice == nil) != (m.OutputPrice == nil) {
			r.note(at, r.sources[at.String()], "has only one of input_price and output_price", "give both")
		}
		return m
	})
}

// NoModelRemedy is what to do about an agent whose model is empty.
const NoModelRemedy = "export ANTHROPIC_API_KEY or OPENAI_API_KEY, or run `holdfast init`"

func resolveModel(r *report, at key, model string, providers index) string {
	provider, name := Agent{Model: model}.SplitModel()
	id, defined := providers.find(provider)
	v, isVendor := VendorByID(id)

	example := "openai"
	if len(providers.ids) > 0 && !slices.Contains(providers.ids, example) {
		example = providers.ids[0]
	}

	switch {
	case r.hosted && !defined && (provider != "" && name != "" || model == ""):
		r.add(at, "names no model of a provider that the tenant has", "write provider/name, for one under providers or one that the operator has granted")
	case model == "" && len(providers.ids) == 0:
		r.add(at, "no model is set", NoModelRemedy)
	case model == "":
		variable := variablePrefix + variableName(strings.Join(at, "_"))
		r.add(at, "no model is set", fmt.Sprintf("set this key or %s to %s/<model name>, or run `holdfast init`", variable, example))
	case provider == "" || name == "":
		r.add(at, "is not in the form provider/name", "write "+example+"/<model name>")
	case defined:
	case isVendor && v.KeyVariable != "":
		r.add(at, fmt.Sprintf("provider %q has no key", id), "export "+v.KeyVariable+", or define it under providers")
	case len(providers.ids) == 0:
		r.add(at, "names a provider that is not defined", "add it under providers, with a base_url")
	default:
		r.add(at, "names a provider that is not defined", suggest(id, providers.ids))
	}
	return id + "/" + name
}
