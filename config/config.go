// Package config defines Holdfast's settings, and reads and checks them.
//
// It is the only package outside cmd that reads the environment.
package config

import (
	"slices"
	"strings"
	"time"
)

// Config is a gateway's settings.
//
// The struct is the schema. A field's mapstructure tag makes it a key of the
// file and a HOLDFAST_ variable, and its holds tag marks a path, a URL or a
// secret. Its default and its check belong in [Config.Resolve].
type Config struct {
	StateDir   string                  `mapstructure:"state_dir" holds:"path"`
	Listen     string                  `mapstructure:"listen"`
	Timezone   string                  `mapstructure:"timezone"` // an IANA name, for schedules that give none
	Auth       Auth                    `mapstructure:"auth"`
	Log        Log                     `mapstructure:"log"`
	Providers  map[string]Provider     `mapstructure:"providers"`
	Models     map[string]Model        `mapstructure:"models"`
	Agents     map[string]Agent        `mapstructure:"agents"`
	Channels   map[string]Channel      `mapstructure:"channels"`
	Hooks      map[string]Hook         `mapstructure:"hooks"`
	Skills     map[string]Skill        `mapstructure:"skills"`
	MCP        map[string]MCPServer    `mapstructure:"mcp"`
	ACP        map[string]OutsideAgent `mapstructure:"acp"`
	Sandbox    Sandbox                 `mapstructure:"sandbox"`
	Web        Web                     `mapstructure:"web"`
	Media      Media                   `mapstructure:"media"`
	Limits     Limits                  `mapstructure:"limits"`
	Recovery   Recovery                `mapstructure:"recovery"`
	Retention  Retention               `mapstructure:"retention"`
	Encryption Encryption              `mapstructure:"encryption"`
	Update     Update                  `mapstructure:"update"`
	Store      Store                   `mapstructure:"store"`
	Cluster    Cluster                 `mapstructure:"cluster"`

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

// Auth guards the HTTP API.
type Auth struct {
	Token string `mapstructure:"token" holds:"secret"` // empty: generated, and kept in the state directory
}

// Encryption shapes how state is kept from whoever gets a copy of it.
type Encryption struct {
	// Key locks the keys in the state directory. Without one they lie there in the clear.
	Key         string `mapstructure:"key" holds:"secret"`
	PreviousKey string `mapstructure:"previous_key" holds:"secret"` // for the first start after Key has changed
	// Store has all of the store encrypted, and not only tenants' settings.
	Store bool `mapstructure:"store"`
}

// Log shapes the gateway's log.
type Log struct {
	Level  string `mapstructure:"level"`  // debug, info, warn or error
	Format string `mapstructure:"format"` // text or json
}

// Provider is a service that runs models.
type Provider struct {
	API     string `mapstructure:"api"`
	BaseURL string `mapstructure:"base_url" holds:"url"`
	APIKey  string `mapstructure:"api_key" holds:"secret"`
	// SpareKeys are used, in order, while APIKey is refused or limited.
	SpareKeys []string `mapstructure:"spare_keys" holds:"secret"`

	FirstTokenTimeout time.Duration `mapstructure:"first_token_timeout"`
	IdleTimeout       time.Duration `mapstructure:"idle_timeout"` // between pieces of a response
	TotalTimeout      time.Duration `mapstructure:"total_timeout"`

	// Guard is set for a hosted tenant's own provider, which must connect through it.
	Guard *Guard `mapstructure:"-"`
}

// Agent is a model with a workspace and a level of access.
type Agent struct {
	Model     string   `mapstructure:"model"`     // provider/name
	Fallbacks []string `mapstructure:"fallbacks"` // models to try, in order, when it fails
	Workspace string   `mapstructure:"workspace" holds:"path"`
	SkillDirs []string `mapstructure:"skill_dirs" holds:"path"` // searched after the workspace's own
	Access    Access   `mapstructure:"access"`
	Queue     Queue    `mapstructure:"queue"`
	CodeMode  CodeMode `mapstructure:"code_mode"`
	Ask       []string `mapstructure:"ask"` // tools whose every call needs an approval
}

// Asks reports whether every call of a tool needs an approval.
func (a Agent) Asks(tool string) bool {
	return slices.ContainsFunc(a.Ask, func(name string) bool {
		prefix, all := strings.CutSuffix(name, "*")
		return name == tool || all && strings.HasPrefix(tool, prefix)
	})
}

// SplitModel returns the provider's id and its name for the model, which may
// hold more slashes.
func (a Agent) SplitModel() (provider, name string) {
	provider, name, _ = strings.Cut(a.Model, "/")
	return provider, name
}

// Channel is one account on a chat platform.
type Channel struct {
	Type      string   `mapstructure:"type"`
	Token     string   `mapstructure:"token" holds:"secret"`
	AppToken  string   `mapstructure:"app_token" holds:"secret"` // for a platform that takes a second one to listen
	APIURL    string   `mapstructure:"api_url" holds:"url"`      // empty: the platform's own
	Agent     string   `mapstructure:"agent"`
	Routes    []string `mapstructure:"routes" holds:"pairs"` // CHAT=AGENT, for chats that another agent answers
	Owners    []string `mapstructure:"owners"`
	AllowFrom []string `mapstructure:"allow_from"` // sender ids, or "*" for anyone
	Role      Role     `mapstructure:"role"`       // for AllowFrom; empty: member, or guest for "*"
	// Groups, if set, are the only group chats that are heard: CHAT, or CHAT=SENDER for one sender there.
	Groups []string `mapstructure:"groups"`
	// CommandsFrom, if set, are the only senders but owners whose commands count as such.
	CommandsFrom []string `mapstructure:"commands_from"`

	Pace           *bool `mapstructure:"pace"`            // nil means true
	RequireMention *bool `mapstructure:"require_mention"` // nil means true

	// Guard is set for a hosted tenant's account, whose adapter must connect through it.
	Guard *Guard `mapstructure:"-"`
}

// AgentFor returns the agent that answers in a chat.
func (c Channel) AgentFor(chat string) string {
	for _, route := range c.Routes {
		if agent, found := strings.CutPrefix(route, chat+"="); found && !strings.Contains(agent, "=") {
			return agent
		}
	}
	return c.Agent
}

// Paced reports whether sends keep under the platform's published rates.
func (c Channel) Paced() bool { return c.Pace == nil || *c.Pace }

// NeedsMention reports whether the agent answers in a group only when addressed.
func (c Channel) NeedsMention() bool { return c.RequireMention == nil || *c.RequireMention }

// Hook is a command that takes part in every turn.
type Hook struct {
	Event   HookEvent     `mapstructure:"event"`
	Command string        `mapstructure:"command"`
	Timeout time.Duration `mapstructure:"timeout"`
}

// HookEvent is when a hook runs.
type HookEvent string

// The events.
const (
	BeforeAgentReply    HookEvent = "before_agent_reply"
	ReplyPayloadSending HookEvent = "reply_payload_sending"
)

// Queue is what becomes of a message that arrives during a turn.
type Queue string

// The ways to queue.
const (
	QueueSteer     Queue = "steer"     // it joins the turn at its next step
	QueueFollowup  Queue = "followup"  // it gets a turn of its own
	QueueCollect   Queue = "collect"   // all that wait share the next turn
	QueueInterrupt Queue = "interrupt" // it cancels the turn, and starts the next
)

// CodeMode is how an agent is offered scripts.
type CodeMode string

// The modes.
const (
	CodeOn   CodeMode = "on"   // beside its other tools
	CodeOnly CodeMode = "only" // in place of them
	CodeOff  CodeMode = "off"
)

// Limits bound the work in progress.
type Limits struct {
	ConcurrentTurns int           `mapstructure:"concurrent_turns"`
	Queued          int           `mapstructure:"queued"`     // messages that wait, of all tenants
	TurnSteps       int           `mapstructure:"turn_steps"` // model calls in one turn
	TurnTime        time.Duration `mapstructure:"turn_time"`
	ApprovalTime    time.Duration `mapstructure:"approval_time"` // how long a call waits for a decision

	Subagents          int `mapstructure:"subagents"`           // runs that one session may have going
	SubagentDepth      int `mapstructure:"subagent_depth"`      // levels of subagents below a session
	TreeSteps          int `mapstructure:"tree_steps"`          // model calls for one request and all that it delegates
	BackgroundCommands int `mapstructure:"background_commands"` // running for one session

	ScriptTime     time.Duration `mapstructure:"script_time"` // of CPU
	ScriptMemoryMB int           `mapstructure:"script_memory_mb"`
	ScriptCalls    int           `mapstructure:"script_calls"` // by all the scripts of one turn

	// Caps on what all model calls together may use. Zero is no cap. Money is in US dollars.
	DailyCost     float64 `mapstructure:"daily_cost"`
	MonthlyCost   float64 `mapstructure:"monthly_cost"`
	DailyTokens   int     `mapstructure:"daily_tokens"`
	MonthlyTokens int     `mapstructure:"monthly_tokens"`
}

// Recovery bounds what happens around a restart.
type Recovery struct {
	Attempts      int           `mapstructure:"attempts"`
	MaxAge        time.Duration `mapstructure:"max_age"`
	Drain         time.Duration `mapstructure:"drain"`
	BreakerBoots  int           `mapstructure:"breaker_boots"`
	BreakerWindow time.Duration `mapstructure:"breaker_window"`
}

// Access is how far an agent's tools may reach.
type Access string

// The levels of access, from least to most.
const (
	AccessReadOnly  Access = "read-only" // read files in the workspace
	AccessWorkspace Access = "workspace" // read and write them, and a shell in the sandbox
	AccessFull      Access = "full"      // any file, and a shell that is not confined
)

// Role is how far a sender is trusted.
type Role string

// The roles, from least to most trusted.
const (
	RoleGuest  Role = "guest"  // may chat, and use the web
	RoleMember Role = "member" // may use tools, inside a workspace of their own
	RoleOwner  Role = "owner"  // may do all that the agent's access allows
)
