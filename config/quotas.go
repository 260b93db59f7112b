package config

// tenantProcesses caps those of one of a tenant's commands.
const tenantProcesses = 128

// Quotas bound what one hosted tenant may use.
type Quotas struct {
	// Turns that run at once. More wait.
	ConcurrentTurns int `mapstructure:"concurrent_turns" json:"concurrent_turns"`
	// Its share of the gateway's turns, while tenants wait for those. See docs/tenants.md#fairness.
	Weight int `mapstructure:"weight" json:"weight"`
	// Past it, its keys' requests and its chats' messages are refused. A minute's worth may come at once.
	RequestsPerMinute int `mapstructure:"requests_per_minute" json:"requests_per_minute"`
	// Messages that may wait, of 64 MiB in all. New ones are refused until some are answered.
	Queued int `mapstructure:"queued" json:"queued"`
	// Past it, a message that needs a new session is refused. `holdfast sessions delete` makes room.
	Sessions int `mapstructure:"sessions" json:"sessions"`
	// Past it, a new job is refused. So is any that would run more than once a minute.
	Jobs int `mapstructure:"jobs" json:"jobs"`
	// Of the store and the tenant's folder. Past it, new turns are refused, and files cannot grow.
	StorageMB int `mapstructure:"storage_mb" json:"storage_mb"`
	// Channels and MCP servers. Settings with more are refused.
	Connections int `mapstructure:"connections" json:"connections"`
	// A command that takes more is killed.
	CommandMemoryMB int `mapstructure:"command_memory_mb" json:"command_memory_mb"`

	// US dollars in a day. Past it, new turns are refused until midnight. Acknowledged ones go on, up to 120%.
	DailyCost float64 `mapstructure:"daily_cost" json:"daily_cost,omitempty"`
	// The same, until the next month.
	MonthlyCost float64 `mapstructure:"monthly_cost" json:"monthly_cost,omitempty"`
	// Tokens in a day, likewise.
	// Default: none, but `5000000` with a granted provider and none of these four
	DailyTokens int `mapstructure:"daily_tokens" json:"daily_tokens,omitempty"`
	// Tokens in a month, likewise.
	MonthlyTokens int `mapstructure:"monthly_tokens" json:"monthly_tokens,omitempty"`
}

func (q Quotas) resolve(r *report, grants Grants) Quotas {
	at := key{"quotas"}
	q.ConcurrentTurns = positive(r, at.child("concurrent_turns"), q.ConcurrentTurns, 16)
	q.Weight = positive(r, at.child("weight"), q.Weight, 1)
	q.RequestsPerMinute = positive(r, at.child("requests_per_minute"), q.RequestsPerMinute, 600)
	q.Queued = positive(r, at.child("queued"), q.Queued, 1000)
	q.Sessions = positive(r, at.child("sessions"), q.Sessions, 10_000)
	q.Jobs = positive(r, at.child("jobs"), q.Jobs, 200)
	q.StorageMB = positive(r, at.child("storage_mb"), q.StorageMB, 1024)
	q.Connections = positive(r, at.child("connections"), q.Connections, 20)
	q.CommandMemoryMB = positive(r, at.child("command_memory_mb"), q.CommandMemoryMB, 512)
	q.DailyCost = positive(r, at.child("daily_cost"), q.DailyCost, 0)
	q.MonthlyCost = positive(r, at.child("monthly_cost"), q.MonthlyCost, 0)
	q.DailyTokens = positive(r, at.child("daily_tokens"), q.DailyTokens, 0)
	q.MonthlyTokens = positive(r, at.child("monthly_tokens"), q.MonthlyTokens, 0)

	if len(grants.Providers) > 0 && q.DailyCost+q.MonthlyCost == 0 && q.DailyTokens == 0 && q.MonthlyTokens == 0 {
		q.DailyTokens = 5_000_000 // The operator's key is never lent without a bound.
	}
	return q
}

// within returns the operator's limits as they apply to a tenant.
func (q Quotas) within(l Limits) Limits {
	l.ConcurrentTurns, l.Queued = q.ConcurrentTurns, q.Queued
	l.DailyCost, l.MonthlyCost, l.DailyTokens, l.MonthlyTokens = q.DailyCost, q.MonthlyCost, q.DailyTokens, q.MonthlyTokens
	return l
}
