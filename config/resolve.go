package config

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	listenDefault = "127.0.0.1:18800"
	mainAgent     = "main"
)

// Known is what the program has been built with. A provider's api and a
// channel's type must be among them.
type Known struct {
	APIs         []string
	ChannelTypes []string
}

// Resolve returns a copy of c with defaults in place of zero values, ids in
// lower case and paths absolute, or an [*Error] with all that is wrong.
// Resolving the result again changes nothing.
//
// It does not read the environment, so StateDir has no default and ~ no meaning.
func (c Config) Resolve(known Known) (Config, error) {
	return c.resolve(known, newReport())
}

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

func (c Config) resolve(known Known, r *report) (Config, error) {
	c.StateDir = r.path(key{"state_dir"}, c.StateDir)
	c.Listen = r.listen(c.Listen)
	c.Timezone = r.zone(c.Timezone)
	r.token(c.Auth.Token)

	c.Log.Level = oneOf(r, key{"log", "level"}, cmp.Or(c.Log.Level, "info"), "debug", "info", "warn", "error")
	c.Log.Format = oneOf(r, key{"log", "format"}, cmp.Or(c.Log.Format, "text"), "text", "json")

	c.Providers = resolveProviders(c, known, r)
	c.Models = resolveModels(c, r)
	c.Agents = resolveAgents(c, r)
	c.checkNesting(r)
	c.Channels = resolveChannels(c, known, r)
	c.Hooks = resolveHooks(c, r)
	c.Skills = resolveSkills(c, r)
	c.MCP = resolveMCP(c, r)
	c.Sandbox = c.Sandbox.resolve(r)
	c.Web = c.Web.resolve(r)
	c.Media = c.Media.resolve(c, r)
	c.Limits = c.Limits.resolve(r)
	c.ACP = resolveACP(c, r)
	c.checkPrices(r)
	c.Recovery = c.Recovery.resolve(r)
	c.Retention.check(r)
	c.Update = c.Update.resolve(c, r)
	c.ToolEnv = slices.Clone(c.ToolEnv)
	if c.Tenancy == nil { // A tenant's cluster is the operator's, and resolved.
		c.checkStore(r)
		c.Cluster = resolveCluster(c, r)
		c.checkKeyFiles(r)
	}

	if err := r.err(); err != nil {
		return Config{}, err
	}
	return c, nil
}

func (l Limits) resolve(r *report) Limits {
	at := key{"limits"}
	l.ConcurrentTurns = positive(r, at.child("concurrent_turns"), l.ConcurrentTurns, 256)
	l.Queued = positive(r, at.child("queued"), l.Queued, 50_000)
	l.TurnSteps = positive(r, at.child("turn_steps"), l.TurnSteps, 100)
	l.TurnTime = positive(r, at.child("turn_time"), l.TurnTime, time.Hour)
	l.ApprovalTime = positive(r, at.child("approval_time"), l.ApprovalTime, 30*time.Minute)
	l.Subagents = positive(r, at.child("subagents"), l.Subagents, 5)
	l.SubagentDepth = positive(r, at.child("subagent_depth"), l.SubagentDepth, 5)
	l.TreeSteps = positive(r, at.child("tree_steps"), l.TreeSteps, 1000)
	l.BackgroundCommands = positive(r, at.child("background_commands"), l.BackgroundCommands, 16)
	l.ScriptTime = positive(r, at.child("script_time"), l.ScriptTime, 10*time.Second)
	l.ScriptMemoryMB = positive(r, at.child("script_memory_mb"), l.ScriptMemoryMB, 64)
	l.ScriptCalls = positive(r, at.child("script_calls"), l.ScriptCalls, 10_000)
	l.DailyCost = positive(r, at.child("daily_cost"), l.DailyCost, 0)
	l.MonthlyCost = positive(r, at.child("monthly_cost"), l.MonthlyCost, 0)
	l.DailyTokens = positive(r, at.child("daily_tokens"), l.DailyTokens, 0)
	l.MonthlyTokens = positive(r, at.child("monthly_tokens"), l.MonthlyTokens, 0)
	return l
}

func (v Recovery) resolve(r *report) Recovery {
	at := key{"recovery"}
	v.Attempts = positive(r, at.child("attempts"), v.Attempts, 3)
	v.MaxAge = positive(r, at.child("max_age"), v.MaxAge, 2*time.Hour)
	v.Drain = positive(r, at.child("drain"), v.Drain, 5*time.Minute)
	v.BreakerBoots = positive(r, at.child("breaker_boots"), v.BreakerBoots, 3)
	v.BreakerWindow = positive(r, at.child("breaker_window"), v.BreakerWindow, 5*time.Minute)
	return v
}
