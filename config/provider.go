package config

import (
	"cmp"
	"slices"
	"time"
)

// Provider is a service that runs models.
type Provider struct {
	// `openai-chat`, `openai-responses` or `anthropic`.
	// Default: `openai-chat`; the vendor's own at Anthropic's or OpenAI's address
	API string `mapstructure:"api"`
	// The address before `/chat/completions`, `/responses` or `/messages`.
	// Default: the vendor's, if the id is one
	BaseURL string `mapstructure:"base_url" holds:"url"`
	// A local server may need none.
	APIKey string `mapstructure:"api_key" holds:"secret"`
	// Used in order while the key is refused or limited. See docs/requests.md#failures.
	SpareKeys []string `mapstructure:"spare_keys" holds:"secret"`

	// The longest wait for a response's first content, and for the first of each later reasoning block.
	FirstTokenTimeout time.Duration `mapstructure:"first_token_timeout"`
	// The longest wait for more content.
	IdleTimeout time.Duration `mapstructure:"idle_timeout"`
	// The longest time for one response.
	// Default: `30m`, or twice `first_token_timeout` if that is more
	TotalTimeout time.Duration `mapstructure:"total_timeout"`

	// Guard is set for a hosted tenant's own provider, which must connect through it.
	Guard *Guard `mapstructure:"-"`
}

func resolveProviders(c Config, known Known, r *report) map[string]Provider {
	return resolveEach(r, "providers", c.Providers, func(at key, id string, p Provider) Provider {
		v, isVendor := VendorByID(id)

		if v.at(cmp.Or(p.BaseURL, v.BaseURL)) && slices.Contains(known.APIs, v.api) {
			p.API = cmp.Or(p.API, v.api)
		}
		if r.hosted && p.Guard == nil {
			return p // It is the operator's, and resolved.
		}
		p.API = oneOf(r, at.child("api"), cmp.Or(p.API, "openai-chat"), known.APIs...)
		p.BaseURL = r.url(at.child("base_url"), cmp.Or(p.BaseURL, v.BaseURL))
		if p.BaseURL == "" {
			r.add(at.child("base_url"), "is missing", "give the server's address, such as http://127.0.0.1:11434/v1")
		}

		r.credential(at.child("api_key"), p.APIKey)
		p.SpareKeys = slices.Clone(p.SpareKeys)
		for _, spare := range p.SpareKeys {
			r.credential(at.child("spare_keys"), spare)
		}
		if isVendor && v.KeyVariable != "" && p.BaseURL == v.BaseURL && p.APIKey == "" {
			r.add(at.child("api_key"), "is missing", r.either("set it, such as to ${"+v.KeyVariable+"}", "set it"))
		}

		p.FirstTokenTimeout = positive(r, at.child("first_token_timeout"), p.FirstTokenTimeout, 3*time.Minute)
		p.IdleTimeout = positive(r, at.child("idle_timeout"), p.IdleTimeout, time.Minute)
		p.TotalTimeout = positive(r, at.child("total_timeout"), p.TotalTimeout, max(30*time.Minute, 2*p.FirstTokenTimeout))
		return p
	})
}
