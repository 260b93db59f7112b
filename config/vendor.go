package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// vendor is a provider that needs only a key.
type vendor struct {
	id          string
	baseURL     string
	model       string
	keyVariable string
	urlVariable string
}

// vendors are in order of preference for the default model.
func vendors() []vendor {
	return []vendor{{
		id:          "anthropic",
		baseURL:     "https://api.anthropic.com/v1",
		model:       "claude-sonnet-5-5",
		keyVariable: "ANTHROPIC_API_KEY",
	}, {
		id:      "openai",
		baseURL: "https://api.openai.com/v1",
		// On Chat Completions, the gpt-5.6 family refuses tools unless reasoning is turned off.
		model:       "gpt-5.5",
		keyVariable: "OPENAI_API_KEY",
		urlVariable: "OPENAI_BASE_URL",
	}}
}

func vendorByID(id string) (vendor, bool) {
	all := vendors()
	if i := slices.IndexFunc(all, func(v vendor) bool { return v.id == id }); i >= 0 {
		return all[i], true
	}
	return vendor{}, false
}

// addVendors returns c's providers with those that the vendors' own variables
// define. A provider with an address or a key of its own takes neither from
// them, so a key never goes to a server that it was not meant for.
func (env environment) addVendors(c Config, report *report) map[string]Provider {
	providers := maps.Clone(c.Providers)

	for _, v := range vendors() {
		p, defined := providers[v.id]
		wanted := defined || len(c.Providers) == 0 || c.usesProvider(v.id)
		if !wanted || p.BaseURL != "" || p.APIKey != "" {
			continue
		}

		p.APIKey = strings.TrimSpace(env[v.keyVariable])
		p.BaseURL = strings.TrimSpace(env[v.urlVariable])
		if p.APIKey == "" && p.BaseURL == "" {
			continue
		}
		providers[v.id] = p
		for name, variable := range map[string]string{"api_key": v.keyVariable, "base_url": v.urlVariable} {
			path := key{"providers", v.id, name}.String()
			report.sources[path] = cmp.Or(report.sources[path], variable)
		}
	}
	return providers
}

func (c Config) usesProvider(id string) bool {
	for _, agent := range c.Agents {
		if provider, _ := agent.SplitModel(); strings.EqualFold(provider, id) {
			return true
		}
	}
	return false
}

// defaultModel returns a model only if every provider is a vendor at its own
// address. Whoever names a server may not want their chats sent elsewhere.
func defaultModel(providers map[string]Provider) string {
	for id, p := range providers {
		if v, ok := vendorByID(id); !ok || p.BaseURL != v.baseURL {
			return ""
		}
	}
	for _, v := range vendors() {
		if _, ok := providers[v.id]; ok {
			return v.id + "/" + v.model
		}
	}
	return ""
}
