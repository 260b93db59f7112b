package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Agent is a model with a workspace and a level of access.
type Agent struct {
	// `provider/name`. The name may hold dots and more slashes.
	// Default: a vendor's; see docs/configuration.md#without-a-file
	Model string `mapstructure:"model"`
	// Models to try, in order, when it fails.
	Fallbacks []string `mapstructure:"fallbacks"`
	// The agent's folder. Unless access is `full`, it cannot contain `state_dir` or the config file.
	// See docs/workspace.md.
	// Default: `<state_dir>/workspaces/default/<id>`
	Workspace string `mapstructure:"workspace" holds:"path"`
	// More folders of skills, searched after the workspace's own.
	SkillDirs []string `mapstructure:"skill_dirs" holds:"path"`
	// `read-only`: read files in the workspace. `workspace`: also write them, and run commands in the
	// sandbox. `full`: any file, and a shell that is not confined.
	Access Access `mapstructure:"access"`
	// `steer`, `followup`, `collect` or `interrupt`. See docs/chat.md#messages-that-arrive-during-a-turn.
	Queue Queue `mapstructure:"queue"`
	// `on`, `only` or `off`. See docs/scripts.md.
	CodeMode CodeMode `mapstructure:"code_mode"`
	// Tools whose every call needs an approval, such as `[exec, write]`. `github__*` is every tool of
	// that MCP server. See docs/recovery.md#approvals.
	Ask []string `mapstructure:"ask"`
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

// Access is how far an agent's tools may reach.
type Access string

// The levels of access, from least to most.
const (
	AccessReadOnly  Access = "read-only" // read files in the workspace
	AccessWorkspace Access = "workspace" // read and write them, and a shell in the sandbox
	AccessFull      Access = "full"      // any file, and a shell that is not confined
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

const mainAgent = "main"

// DefaultAgent returns the agent that answers when none is named: main, or
// else the first by name.
func (c Config) DefaultAgent() string {
	if _, ok := c.Agents[mainAgent]; ok || len(c.Agents) == 0 {
		return mainAgent
	}
	return slices.Min(slices.Collect(maps.Keys(c.Agents)))
}

// Modelless reports whether the default agent has no model.
func (c Config) Modelless() bool { return c.Agents[c.DefaultAgent()].Model == "" }

// resolveAgents needs c's state directory, providers and models resolved.
func resolveAgents(c Config, r *report) map[string]Agent {
	if len(c.Agents) == 0 {
		c.Agents = map[string]Agent{mainAgent: {}}
	}
	providers, model := indexOf(c.Providers), defaultModel(c.Providers)
	aroundState, aroundFile := enclosureOf(c.StateDir), enclosureOf(cmp.Or(c.File, r.sought))
	// A gateway that is not set up yet starts, so that its Control UI can say how. One with channels would fail their messages.
	bare := !r.hosted && len(c.Providers)+len(c.Channels) == 0

	return resolveEach(r, "agents", c.Agents, func(at key, id string, a Agent) Agent {
		if a.Model != "" || !bare {
			a.Model = resolveModel(r, at.child("model"), c.unalias(cmp.Or(a.Model, model)), providers)
		}
		a.Fallbacks, a.SkillDirs = slices.Clone(a.Fallbacks), slices.Clone(a.SkillDirs)
		for i, fallback := range a.Fallbacks {
			a.Fallbacks[i] = resolveModel(r, at.child("fallbacks"), c.unalias(fallback), providers)
		}
		for i, dir := range a.SkillDirs {
			// Members and the sandbox can read these, whatever the agent's access.
			if a.SkillDirs[i] = r.path(at.child("skill_dirs"), dir); aroundState.includes(a.SkillDirs[i]) || aroundFile.includes(a.SkillDirs[i]) {
				r.add(at.child("skill_dirs"), "contains state_dir or the config file, which the agent could then read", "name the folder that holds only skills")
			}
		}
		a.Access = oneOf(r, at.child("access"), cmp.Or(a.Access, AccessWorkspace), AccessReadOnly, AccessWorkspace, AccessFull)
		a.CodeMode = oneOf(r, at.child("code_mode"), cmp.Or(a.CodeMode, CodeOn), CodeOn, CodeOnly, CodeOff)
		a.Queue = oneOf(r, at.child("queue"), cmp.Or(a.Queue, QueueSteer), QueueSteer, QueueFollowup, QueueCollect, QueueInterrupt)

		if a.Workspace == "" {
			a.Workspace = c.Folder("workspaces", id)
		} else {
			a.Workspace = r.path(at.child("workspace"), a.Workspace)
		}

		switch {
		case a.Access == AccessFull:
		case aroundState.includes(a.Workspace):
			r.add(at.child("workspace"), "contains state_dir, so the agent could read the token and every chat", "choose another folder")
		case aroundFile.includes(a.Workspace):
			r.add(at.child("workspace"), "contains the config file, so the agent could read its keys or raise its own access",
				"choose another folder, or move the file")
		}
		return a
	})
}

// agentNames returns the ids of the agents that a list names.
func (r *report) agentNames(at key, names []string, agents index) []string {
	ids := slices.Clone(names)
	for i, name := range names {
		var defined bool
		if ids[i], defined = agents.find(name); !defined {
			r.add(at, "names an agent that is not defined", suggest(name, agents.ids))
		}
	}
	return ids
}
