package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/tenants"
)

func (a *app) printTenants(w io.Writer, list []tenants.Tenant) {
	if len(list) == 0 {
		fmt.Fprintf(w, "No tenants are hosted. Create one with `%s`.\n", a.suggestion("tenants", "apply", "NAME", "FILE"))
		return
	}
	t := table{{"NAME", "STATE", "CHANNELS", "KEYS", "UPDATED", "PROBLEM"}}
	for _, tenant := range list {
		problem := strings.TrimSpace(strings.TrimPrefix(tenant.Problem, "invalid configuration:"))
		t.add(string(tenant.Name), string(tenant.State), strconv.Itoa(tenant.Channels), strconv.Itoa(tenant.Keys), localTime(tenant.Updated), brief(problem))
	}
	t.print(w)
}

func printTenant(w io.Writer, d api.TenantDetail) {
	var t table
	t.add("Tenant", string(d.Name))
	t.add("State", string(d.State))
	t.addLines("Cannot run", d.Problem)
	t.add("Created", localTime(d.Created))
	t.add("Updated", fmt.Sprintf("%s, version %d", localTime(d.Updated), d.Version))
	t.add("Keys", strconv.Itoa(d.Keys))
	t.print(w)

	if d.Quotas.StorageMB > 0 { // One that cannot run has none in effect.
		fmt.Fprintln(w)
		printQuotas(w, d)
	}
	fmt.Fprintf(w, "\n%s", plain(d.Settings))
}

func printQuotas(w io.Writer, d api.TenantDetail) {
	q, t := d.Quotas, table{{"QUOTA", "LIMIT", "USED"}}
	count := func(name string, limit int, used string) {
		if limit > 0 {
			t.add(name, strconv.Itoa(limit), used)
		}
	}
	cost := func(name string, limit float64) {
		if limit > 0 {
			t.add(name, agent.Dollars(limit))
		}
	}

	count("storage_mb", q.StorageMB, fmt.Sprintf("%.1f", d.Use.StorageMB))
	count("sessions", q.Sessions, strconv.FormatInt(d.Use.Sessions, 10))
	count("queued", q.Queued, strconv.Itoa(d.Use.Queued))
	count("concurrent_turns", q.ConcurrentTurns, "")
	count("weight", q.Weight, "")
	count("requests_per_minute", q.RequestsPerMinute, "")
	count("jobs", q.Jobs, "")
	count("connections", q.Connections, "")
	count("command_memory_mb", q.CommandMemoryMB, "")
	count("daily_tokens", q.DailyTokens, "")
	count("monthly_tokens", q.MonthlyTokens, "")
	cost("daily_cost", q.DailyCost)
	cost("monthly_cost", q.MonthlyCost)
	t.print(w)
}

func (a *app) printApplied(w io.Writer, applied api.Applied, dryRun bool) {
	name := oneLine(string(applied.Name))
	if dryRun {
		fmt.Fprintf(w, "The settings are valid. Tenant %s would be %s.\n", name, applied.Outcome)
		return
	}
	fmt.Fprintf(w, "Tenant %s is %s.\n", name, applied.Outcome)
	if applied.Outcome == tenants.Created {
		fmt.Fprintf(w, "Talk to it with `%s`, and make a key for its admin with `%s`.\n",
			a.suggestion("chat", "--tenant", name), a.suggestion("keys", "add", "NAME", "--role", "admin", "--tenant", name))
	}
}
