package config

import "slices"

// Web shapes web_fetch and web_search.
type Web struct {
	// A key to Brave's search API.
	BraveKey string `mapstructure:"brave_key" holds:"secret"`
	// The address of a SearXNG server.
	SearxngURL string `mapstructure:"searxng_url" holds:"url"`
	// Private hosts that `web_fetch` may reach for an owner, each as `host` or `host:port`.
	AllowHosts []string `mapstructure:"allow_hosts"`
}

func (w Web) resolve(r *report) Web {
	at := key{"web"}
	r.credential(at.child("brave_key"), w.BraveKey)
	w.SearxngURL = r.url(at.child("searxng_url"), w.SearxngURL)
	w.AllowHosts = slices.Clone(w.AllowHosts)
	if slices.ContainsFunc(w.AllowHosts, isNoHost) {
		r.add(at.child("allow_hosts"), "an item is not a host", hostRemedy)
	}
	return w
}
