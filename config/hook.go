package config

import (
	"fmt"
	"time"
)

// Hook is a command that takes part in every turn.
type Hook struct {
	// `before_agent_reply` or `reply_payload_sending`.
	Event HookEvent `mapstructure:"event"`
	// A line for `sh`, run in the config file's folder.
	Command string `mapstructure:"command"`
	// A command that takes longer is killed and skipped.
	Timeout time.Duration `mapstructure:"timeout"`
}

// HookEvent is when a hook runs.
type HookEvent string

// The events.
const (
	BeforeAgentReply    HookEvent = "before_agent_reply"
	ReplyPayloadSending HookEvent = "reply_payload_sending"
)

func resolveHooks(c Config, r *report) map[string]Hook {
	return resolveEach(r, "hooks", c.Hooks, func(at key, _ string, h Hook) Hook {
		if h.Event == "" {
			r.add(at.child("event"), "is missing", fmt.Sprintf("write %s or %s", BeforeAgentReply, ReplyPayloadSending))
		}
		h.Event = oneOf(r, at.child("event"), h.Event, BeforeAgentReply, ReplyPayloadSending)

		if isBlank(h.Command) {
			r.add(at.child("command"), "is missing", "write a line for sh, such as ./hook.sh")
		}
		h.Timeout = positive(r, at.child("timeout"), h.Timeout, 15*time.Second)
		return h
	})
}
