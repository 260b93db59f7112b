package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Vendor is a provider that needs only a key, or nothing at all.
type Vendor struct {
	ID          string
	api         string // at its own address; empty: openai-chat
	BaseURL     string
	Model       string // empty if it depends on what the user has installed
	KeyVariable string
	urlVariable string
	// named says that it is added only if the config names it.
	named bool
}

// vendors are in order of preference for the default model.
func vendors() []Vendor {
	return []Vendor{
		{ID: "anthropic", api: "anthropic", BaseURL: "https://api.anthropic.com/v1", Model: "claude-sonnet-5-5", KeyVariable: "ANTHROPIC_API_KEY"},
		{ID: "openai", api: "openai-responses", BaseURL: "https://api.openai.com/v1", Model: "gpt-5.5", KeyVariable: "OPENAI_API_KEY", urlVariable: "OPENAI_BASE_URL"},
		{ID: "openrouter", BaseURL: "https://openrouter.ai/api/v1", Model: "openrouter/auto", KeyVariable: "OPENROUTER_API_KEY"},
		{ID: "deepseek", BaseURL: "https://api.deepseek.com", Model: "deepseek-flash", KeyVariable: "DEEPSEEK_API_KEY"},
		{ID: "gemini", BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", Model: "gemini-3.8-flash", KeyVariable: "GEMINI_API_KEY"},
		{ID: "ollama", BaseURL: "http://127.0.0.1:11434/v1", named: true},
	}
}

// IsVendorKey reports whether a variable is where some vendor's own programs look for its key.
func IsVendorKey(variable string) bool {
	return slices.ContainsFunc(vendors(), func(v Vendor) bool { return v.KeyVariable == variable })
}

// VendorByID returns the vendor that a provider with this id stands for.
func VendorByID(id string) (Vendor, bool) {
	all := vendors()
	if i := slices.IndexFunc(all, func(v Vendor) bool { return v.ID == id }); i >= 0 {
		return all[i], true
	}
	return Vendor{}, false
}

// at reports whether an address is the vendor's own, with or without its version.
func (v Vendor) at(address string) bool {
	return strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1") == strings.TrimSuffix(v.BaseURL, "/v1")
}

// addVendors returns c's providers with those that the vendors' own variables
// define. A provider with an address or a key of its own takes neither from
// them, so a key never goes to a server that it was not meant for.
func (env environment) addVendors(c Config, report *report) map[string]Provider {
	providers := maps.Clone(c.Providers)

	for _, v := range vendors() {
		p, defined := providers[v.ID]
		wanted := defined || (len(c.Providers) == 0 && !v.named) || c.usesProvider(v.ID)
		if !wanted || p.BaseURL != "" || p.APIKey != "" {
			continue
		}

		p.APIKey = strings.TrimSpace(env[v.KeyVariable])
		p.BaseURL = strings.TrimSpace(env[v.urlVariable])
		if p.APIKey == "" && p.BaseURL == "" && v.KeyVariable != "" {
			continue
		}
		providers[v.ID] = p
		for name, variable := range map[string]string{"api_key": v.KeyVariable, "base_url": v.urlVariable} {
			path := key{"providers", v.ID, name}.String()
			report.sources[path] = cmp.Or(report.sources[path], variable)
		}
	}
	return providers
}

func (c Config) usesProvider(id string) bool {
	models := []string{c.Media.Transcriber}
	for _, agent := range c.Agents {
		models = append(append(models, agent.Model), agent.Fallbacks...)
	}
	for _, model := range c.Models {
		models = append(models, model.Model)
	}
	return slices.ContainsFunc(models, func(model string) bool {
		provider, _, _ := strings.Cut(model, "/")
		return strings.EqualFold(provider, id)
	})
}

// defaultModel returns a model only if every provider is a vendor at its own
// address. Whoever names a server may not want their chats sent elsewhere.
func defaultModel(providers map[string]Provider) string {
	for id, p := range providers {
		if v, ok := VendorByID(id); !ok || p.BaseURL != v.BaseURL {
			return ""
		}
	}
	for _, v := range vendors() {
		if _, ok := providers[v.ID]; ok && v.Model != "" {
			return v.ID + "/" + v.Model
		}
	}
	return ""
}
