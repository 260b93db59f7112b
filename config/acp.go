package config

import (
	"cmp"
	"slices"
	"time"
)

// OutsideAgent is a program that speaks the Agent Client Protocol on its stdin and
// stdout, and that an owner's turn can hand a task to.
type OutsideAgent struct {
	// A line for `sh`, with any arguments. It runs in the workspace.
	Command string `mapstructure:"command"`
	// Its variables, as a list of `NAME=value`. Of the gateway's it gets only the usual few.
	// See docs/configuration.md#secrets.
	Env []string `mapstructure:"env" holds:"pairs"`
	// More of them, which are blanked out of its transcript and result. A bare `NAME` passes on the gateway's own.
	Secrets []string `mapstructure:"secrets" holds:"grants"`

	// The only agents that may use it.
	// Default: all
	Agents []string `mapstructure:"agents"`
	// When it asks whether it may make a call: `ask` makes that an approval in the parent's chat, `deny`
	// refuses, and `allow` permits, unless the call repeats a doubtful one or is in the agent's `ask`.
	Permissions Permissions `mapstructure:"permissions"`
	// For one run, with its waiting. It cannot be longer than that default.
	// Default: `limits.turn_time`
	Timeout time.Duration `mapstructure:"timeout"`
	// Run it outside the sandbox, whatever the agent's access.
	Unconfined bool `mapstructure:"unconfined"`
}

// Serves reports whether an agent may use it.
func (o OutsideAgent) Serves(agent string) bool {
	return len(o.Agents) == 0 || slices.Contains(o.Agents, agent)
}

// Permissions is how an outside agent is answered when it asks whether it may make a call.
type Permissions string

// The policies.
const (
	PermissionsAsk   Permissions = "ask"   // each request becomes an approval
	PermissionsAllow Permissions = "allow" // only one that an agent's own call would need
	PermissionsDeny  Permissions = "deny"
)

// resolveACP needs c's agents and limits resolved.
func resolveACP(c Config, r *report) map[string]OutsideAgent {
	agents := indexOf(c.Agents)

	return resolveEach(r, "acp", c.ACP, func(at key, _ string, o OutsideAgent) OutsideAgent {
		if isBlank(o.Command) {
			r.note(at, r.sources[at.String()], "needs a command", "give the line that starts the agent in its ACP mode, such as `gemini --acp`")
		}
		o.Env, o.Secrets = r.pairs(at.child("env"), o.Env), r.pairs(at.child("secrets"), o.Secrets)
		o.Agents = r.agentNames(at.child("agents"), o.Agents, agents)
		o.Permissions = oneOf(r, at.child("permissions"), cmp.Or(o.Permissions, PermissionsAsk), PermissionsAsk, PermissionsAllow, PermissionsDeny)
		o.Timeout = positive(r, at.child("timeout"), o.Timeout, c.Limits.TurnTime)
		return o
	})
}
