// Package config defines Holdfast's settings, and reads and checks them.
//
// It is the only package outside cmd that reads the environment.
//
// The structs are the schema. A field's mapstructure tag makes it a key of the file and a
// HOLDFAST_ variable, and its holds tag marks a path, a URL or a secret. Its default and its
// check belong in [Config.Resolve]. Its comment is its entry in the manual, where a last line
// of "Default: ..." stands in for a default that is not one fixed value.
package config

// Config is a gateway's settings.
type Config struct {
	// Holds the store, the token and the default workspaces.
	// Default: `~/.holdfast`
	StateDir string `mapstructure:"state_dir" holds:"path"`
	// Host and port of the HTTP API.
	Listen string `mapstructure:"listen"`
	// The IANA zone of schedules that name none, such as `Europe/Berlin`. `Local` and abbreviations
	// such as `EST` are refused. In a `Config` built in Go, the default is `UTC`.
	// Default: from `TZ`, else the `/etc/localtime` link, else `UTC`
	Timezone string `mapstructure:"timezone"`

	Auth Auth `mapstructure:"auth"`
	Log  Log  `mapstructure:"log"`
	// The servers that run models. See docs/models.md.
	Providers map[string]Provider `mapstructure:"providers"`
	// Short names for models, and what the catalog lacks. See docs/models.md#the-catalog.
	Models map[string]Model `mapstructure:"models"`
	// With none there is one, `main`. The default agent is `main`, or else the first by name.
	Agents map[string]Agent `mapstructure:"agents"`
	// Accounts on chat platforms. See docs/channels.md.
	Channels map[string]Channel `mapstructure:"channels"`
	// Commands that take part in every turn. See docs/hooks.md.
	Hooks map[string]Hook `mapstructure:"hooks"`
	// The id is a skill's name. See docs/workspace.md#skills.
	Skills map[string]Skill `mapstructure:"skills"`
	// Each is a command or a URL. See docs/mcp.md.
	MCP map[string]MCPServer `mapstructure:"mcp"`
	// Programs that an agent can hand a task to. See docs/acp.md#outside-agents.
	ACP map[string]OutsideAgent `mapstructure:"acp"`
	// For commands under `access: workspace`. See docs/sandbox.md.
	Sandbox Sandbox `mapstructure:"sandbox"`
	// For `web_fetch` and `web_search`. See docs/web.md.
	Web    Web    `mapstructure:"web"`
	Media  Media  `mapstructure:"media"`
	Limits Limits `mapstructure:"limits"`
	// See docs/recovery.md.
	Recovery Recovery `mapstructure:"recovery"`
	// For every tenant. Each is at least `1m`. See docs/storage.md#retention.
	Retention Retention `mapstructure:"retention"`
	// See docs/storage.md#encryption.
	Encryption Encryption `mapstructure:"encryption"`
	// See docs/operations.md#updating.
	Update Update `mapstructure:"update"`
	Store  Store  `mapstructure:"store"`
	// A node needs `etcd`, `ca`, `cert` and `key`, and `store.url`. See docs/configuration.md#in-a-cluster.
	Cluster Cluster `mapstructure:"cluster"`

	// Tenancy is set only by [Config.Host].
	Tenancy *Tenancy `mapstructure:"-"`

	// ToolEnv is the whole environment of a command that an agent runs, as
	// NAME=value. It is not a key of the file.
	ToolEnv []string `mapstructure:"-"`

	// File is the absolute path of the file that was read, or "" if there was none.
	File string `mapstructure:"-"`
	// Digest names the version of the file: the start of its bytes' SHA-256. It is ""
	// if the file is absent or holds no settings, which a reload must refuse.
	Digest string `mapstructure:"-"`

	text string `mapstructure:"-"` // the bytes behind Digest
}

// Text returns the bytes of the file that c was loaded from, with no variable expanded.
func (c Config) Text() string { return c.text }
