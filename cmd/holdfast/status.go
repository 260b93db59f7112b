package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) statusCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "status",
		Short: "Show how the gateway stands",
		Long:  "Show how the gateway stands. The exit status is 1 if it is not running or takes no new work.",
		Args:  namedArgs,
		RunE:  a.online(a.status),
	})
}

func (a *app) status(ctx context.Context, gateway *client.Client, _ []string) error {
	status, err := gateway.Status(ctx)
	if err != nil {
		return err
	}
	if err := a.print(status, func(w io.Writer) { a.printStatus(w, status) }); err != nil {
		return err
	}
	if status.Status == "unavailable" {
		return errShown
	}
	return nil
}

// printStatus leaves out the facts of the host that the caller was not given.
func (a *app) printStatus(w io.Writer, s api.Status) {
	var t table
	t.add("Status", s.Status)
	for _, problem := range s.Problems {
		t.add("Problem", problem)
	}
	t.addIf("Storage", s.Storage)
	t.addIf("Cluster", s.Outside)
	t.addIf("Recovery", s.Boot.Problem)
	for _, problem := range s.Startup {
		t.add("At boot", problem)
	}
	if until := s.Boot.BreakerUntil; !until.IsZero() {
		t.add("Breaker", "tripped until "+localTime(until))
	}

	t.add("Tenant", string(s.Tenant))
	gateway, boot := "version "+s.Version, fmt.Sprintf("number %d, %s ago", s.Boot.Boot, time.Since(s.Boot.Started).Round(time.Second))
	if s.PID != 0 {
		gateway, boot = fmt.Sprintf("%s, pid %d", gateway, s.PID), fmt.Sprintf("%s; unfinished work found: %d", boot, s.Boot.Found)
	}
	t.add("Gateway", gateway)
	t.addIf("Node", s.Node)
	if !s.Boot.Started.IsZero() {
		t.add("Boot", boot)
	}
	t.addIf("State", s.StateDir)
	if s.Config.File != "" {
		t.add("Config", fmt.Sprintf("%s, version %s, since %s", s.Config.File, s.Config.Digest, localTime(s.Config.Since)))
	}
	t.addLines("Refused", s.Config.Rejected)
	t.add("Turns", fmt.Sprintf("%d running, %d waiting", s.TurnsRunning, s.TurnsWaiting))
	t.addOperation(s.Operation)
	t.add("Today", s.Today.String())
	for _, c := range s.Caps {
		t.add("Cap", c.String())
	}
	if s.ApprovalsWaiting > 0 {
		t.add("Approvals", fmt.Sprintf("%d waiting; see `%s`", s.ApprovalsWaiting, a.suggestion("approvals")))
	}

	t.addIf("Sandbox", s.Sandbox)
	for _, agent := range s.Agents {
		text := fmt.Sprintf("%s: %s, %s access", agent.ID, cmp.Or(agent.Model, "no model"), agent.Access)
		if agent.Workspace != "" {
			text += ", in " + agent.Workspace
		}
		t.add("Agent", text)
	}
	for _, channel := range s.Channels {
		t.add("Channel", fmt.Sprintf("%s: %s", channel.ID, channel.State))
		t.addIf("", channel.Detail)
	}
	for _, server := range s.MCP {
		t.add("MCP", fmt.Sprintf("%s: %s, %d tools", server.ID, server.State, server.Tools))
		t.addLines("", server.Detail)
	}
	for _, fault := range s.Faults {
		t.add("Fault", fault.Actor.String()+": "+fault.Reason)
	}
	t.print(w)
}

// addOperation adds what the operator should know before a stop.
func (t *table) addOperation(o *api.Operation) {
	if o == nil {
		return
	}
	t.add("In flight", fmt.Sprintf("%d step(s) that a stop would wait for", o.Working))
	t.add("Stop", o.StopBudget.String())
	for _, write := range o.Custody {
		t.add("Custody", write.String())
	}
	if !o.SuspendedUntil.IsZero() {
		t.add("Suspended", "until "+localTime(o.SuspendedUntil))
	}
	if f := o.LastFreeze; f != nil {
		t.add("Frozen", fmt.Sprintf("for about %s, until %s", f.Lasted.Duration(), localTime(f.Ended)))
	}
}
