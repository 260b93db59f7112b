package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

type providerEntry struct {
	API       string   `yaml:"api,omitempty"`
	BaseURL   string   `yaml:"base_url"`
	APIKey    string   `yaml:"api_key,omitempty"`
	SpareKeys []string `yaml:"spare_keys,omitempty"`
	Timeout   string   `yaml:"first_token_timeout,omitempty"`
}

// providerID returns Holdfast's id for one of OpenClaw's providers.
func providerID(name string) string {
	if id := idOf(name); id != "google" {
		return id
	}
	return "gemini"
}

// builtIn returns the address of a provider that needs no entry in OpenClaw's config, and its key's variable.
func builtIn(id string) (address, variable string) {
	if vendor, found := config.VendorByID(id); found {
		return vendor.BaseURL, vendor.KeyVariable
	}
	switch id {
	case "xai":
		address = "https://api.x.ai/v1"
	case "together":
		address = "https://api.together.xyz/v1"
	case "nvidia":
		address = "https://integrate.api.nvidia.com/v1"
	}
	return address, variableOf(id, "API_KEY")
}

// provider translates one. What the source does not tell is left to a variable.
func (t *translation) provider(name string) providerEntry {
	id, setting := providerID(name), t.root.At("models", "providers", name)
	usual, variable := builtIn(id)
	p := providerEntry{
		BaseURL: strings.TrimRight(cmp.Or(setting.At("baseUrl").Text(), usual), "/"),
		Timeout: seconds(setting.At("timeoutSeconds").Number()),
	}
	versioned := strings.TrimSuffix(p.BaseURL, "/v1") + "/v1"

	switch api := setting.At("api").Text(); {
	case p.BaseURL == "":
		t.notes.add("the provider "+name, "its address is built into OpenClaw; set %s to one that speaks OpenAI's Chat Completions", variableOf(id, "BASE_URL"))
	case api == "anthropic-messages", api == "" && id == "anthropic":
		p.API, p.BaseURL = "anthropic", versioned
	case api == "ollama", api == "" && id == "ollama":
		p.BaseURL = versioned
	case api == "openai-responses":
		p.API = api
	case api == "openai-completions":
		p.API = "openai-chat"
	case api == "google-generative-ai" && strings.HasPrefix(p.BaseURL, "https://generativelanguage.googleapis.com"):
		p.BaseURL, _ = builtIn("gemini")
	case api != "":
		t.notes.add("the provider "+name, "Holdfast does not speak %s; set %s to an address that speaks OpenAI's Chat Completions", api, variableOf(id, "BASE_URL"))
		p.BaseURL = ""
	}

	keys := t.keysOf(name, setting.At("apiKey"), cmp.Or(variable, variableOf(id, "API_KEY")))
	if len(keys) > 0 {
		p.APIKey, p.SpareKeys = keys[0], keys[1:]
	} else if variable != "" && (p.BaseURL == usual || p.BaseURL == "") {
		p.APIKey = t.source.Variable(variable)
	}
	p.BaseURL = cmp.Or(p.BaseURL, "${"+variableOf(id, "BASE_URL")+"}")
	return p
}

// keysOf returns a provider's API keys, in the order in which OpenClaw was told to try them.
func (t *translation) keysOf(name string, configured *openclaw.Setting, variable string) (keys []string) {
	profiles := slices.DeleteFunc(t.sharedProfiles(), func(p openclaw.Profile) bool { return p.Provider != name || p.Type != "api_key" })
	if order := t.root.At("auth", "order", name).Texts(); len(order) > 0 {
		profiles = slices.DeleteFunc(profiles, func(p openclaw.Profile) bool { return !slices.Contains(order, p.ID) })
		slices.SortStableFunc(profiles, func(a, b openclaw.Profile) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	}
	add := func(key string) {
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}

	add(t.secret(configured, variable))
	for _, profile := range profiles {
		key, err := t.source.KeyOf(profile)
		if err != nil {
			t.notes.add("the sign-in "+profile.ID, "%v", err)
		}
		t.root.At("auth", "profiles", profile.ID).Settle()
		add(key)
	}
	return keys
}

// sharedProfiles returns the sign-ins that every agent could use. In Holdfast all keys are such.
func (t *translation) sharedProfiles() []openclaw.Profile {
	profiles := slices.Clone(t.source.State.Profiles)
	for _, a := range t.source.Agents {
		if t.sharesProfiles(a) {
			profiles = append(profiles, a.Profiles...)
		}
	}
	return profiles
}

func (t *translation) sharesProfiles(a *openclaw.Agent) bool {
	return a.ID == "main" || len(t.file.Agents) == 1 && a.ID == t.defaultAgent
}

func (t *translation) noteOtherProfiles() {
	for _, profile := range t.sharedProfiles() {
		if _, carried := t.file.Providers[providerID(profile.Provider)]; profile.Type != "api_key" {
			t.notes.add("the sign-in "+profile.ID, "it is of the type %s, and Holdfast takes only API keys", profile.Type)
		} else if !carried {
			t.notes.add("the sign-in "+profile.ID, "its provider is not imported")
		}
	}
	for _, a := range t.source.Agents {
		if !t.sharesProfiles(a) {
			t.notes.count(len(a.Profiles), "the sign-ins of agent "+a.ID, "they were its alone, and a key in Holdfast serves every agent")
		}
	}
}
