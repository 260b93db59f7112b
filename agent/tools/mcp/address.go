package mcp

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// address is the settings that cannot change without a new connection.
type address struct {
	nodeDir  string
	cacheDir string

	command string
	dir     string
	toolEnv []string
	env     []string
	secrets []string
	hosted  *config.Config // what shapes the sandbox; nil unless the command is a hosted tenant's

	endpoint string
	headers  []string // as Name=value
	guard    *config.Guard
}

func addressOf(cfg config.Config, id string) address {
	settings, cacheDir := cfg.MCP[id], filepath.Join(cfg.NodeDir(), "mcp")
	if cfg.Tenancy != nil {
		cacheDir = filepath.Join(cfg.DataDir(), "cache", "mcp") // It moves with the tenant, which one node at a time runs.
	}
	if settings.URL != "" {
		headers := slices.Clone(settings.Headers)
		if settings.Token != "" {
			headers = append(headers, "Authorization=Bearer "+settings.Token)
		}
		return address{nodeDir: cfg.NodeDir(), cacheDir: cacheDir, endpoint: settings.URL, headers: headers, guard: cfg.Guard()}
	}

	at := address{
		nodeDir: cfg.NodeDir(), cacheDir: cacheDir, command: settings.Command, dir: cfg.StateDir,
		toolEnv: cfg.ToolEnv, env: settings.Env, secrets: settings.Secrets,
	}
	switch t := cfg.Tenancy; {
	case t != nil:
		at.dir = cfg.Folder("mcp", id)
		at.hosted = &config.Config{
			StateDir: cfg.StateDir, File: cfg.File, ToolEnv: cfg.ToolEnv, Timezone: cfg.Timezone, Sandbox: cfg.Sandbox, Cluster: cfg.Cluster,
			Tenancy: &config.Tenancy{Dir: t.Dir, Hidden: t.Hidden, Quotas: config.Quotas{StorageMB: t.Quotas.StorageMB}},
		}
	case cfg.File != "":
		at.dir = filepath.Dir(cfg.File)
	}
	return at
}

// identity says which server this is. Of its secrets and headers it has only the names,
// so a new key keeps the old list.
func (a address) identity() []string {
	parts := append([]string{a.command}, a.env...)
	if u, err := url.Parse(a.endpoint); err == nil {
		u.User = nil
		parts = append(parts, u.String())
	}
	for _, pair := range slices.Concat(a.secrets, a.headers) {
		name, _, _ := strings.Cut(pair, "=")
		parts = append(parts, name)
	}
	return parts
}

// blanker returns what takes the secrets out of a server's words.
func blanker(cfg config.Config, id string) func(string) string {
	secrets := cfg.Secrets()
	for _, header := range cfg.MCP[id].Headers {
		if _, key, found := strings.Cut(header, " "); found {
			secrets = append(secrets, key) // A server may quote a key without its "Bearer".
		}
	}
	return agent.Redactor(secrets)
}
