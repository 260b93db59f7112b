package config

import "time"

// Limits bound the work in progress.
type Limits struct {
	// Turns that run at once. More wait on disk.
	ConcurrentTurns int `mapstructure:"concurrent_turns"`
	// Messages that may wait, of all tenants together. Past it, new ones are shed. See docs/tenants.md#fairness.
	Queued int `mapstructure:"queued"`
	// Model calls in one turn.
	TurnSteps int `mapstructure:"turn_steps"`
	// The length of one turn.
	TurnTime time.Duration `mapstructure:"turn_time"`
	// How long a call waits for a decision.
	ApprovalTime time.Duration `mapstructure:"approval_time"`

	// Subagent runs that one session may have going.
	Subagents int `mapstructure:"subagents"`
	// Levels of subagents below a session.
	SubagentDepth int `mapstructure:"subagent_depth"`
	// Model calls for one request, its subagents and the turns that they wake.
	TreeSteps int `mapstructure:"tree_steps"`
	// Commands that one session may have in the background.
	BackgroundCommands int `mapstructure:"background_commands"`

	// CPU time of one script.
	ScriptTime time.Duration `mapstructure:"script_time"`
	// Memory of one script.
	ScriptMemoryMB int `mapstructure:"script_memory_mb"`
	// Calls by the scripts of one turn.
	ScriptCalls int `mapstructure:"script_calls"`

	// US dollars that all model calls together may cost in a day. See docs/requests.md#usage-and-caps.
	DailyCost float64 `mapstructure:"daily_cost"`
	// The same in a month.
	MonthlyCost float64 `mapstructure:"monthly_cost"`
	// Tokens that they may use in a day, in and out together.
	DailyTokens int `mapstructure:"daily_tokens"`
	// The same in a month.
	MonthlyTokens int `mapstructure:"monthly_tokens"`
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
