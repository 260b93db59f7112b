package session

import (
	"fmt"
	"strings"
)

// status is the answer to /status.
func (m *machine) status(tx *tx) string {
	settings := m.settings().Config.Agents[m.name.Agent()]
	lines := []string{
		fmt.Sprintf("Agent: %s, on `%s`, with %s access", m.name.Agent(), settings.Model, settings.Access),
		"State: " + m.activity(tx),
	}
	if waiting := tx.Waiting(); waiting > 0 {
		lines = append(lines, "Waiting: "+count(waiting, "message", "messages"))
	}
	for _, c := range m.Children {
		if c.running() {
			lines = append(lines, fmt.Sprintf("Running: %s %q", c.Type, c.Label))
		}
	}
	if len(m.Grants) > 0 {
		lines = append(lines, "Approved for good: "+count(len(m.Grants), "call", "calls")+"; `/deny all` takes that back")
	}
	lines = append(lines, fmt.Sprintf("So far: %s, %d tokens in, %d out", count(m.Turns, "turn", "turns"), m.Usage.Input, m.Usage.Output))
	return strings.Join(lines, "\n")
}

func (m *machine) activity(tx *tx) string {
	switch {
	case m.Tombstone != nil:
		return "tombstoned, because " + m.Tombstone.Reason + ". " + tombstoneCure
	case m.awaitsApproval():
		return fmt.Sprintf("waiting for `/approve %s` or `/deny %[1]s`", m.Turn.Approval.ID)
	case m.awaitsChildren():
		return "waiting for its subagents"
	case m.running() && m.Turn.InFlight == screening:
		return "running a hook"
	case m.running() && m.Turn.InFlight == calling:
		return fmt.Sprintf("running `%s`, at step %d", m.Turn.Calls[0].Name, m.Turn.Steps)
	case m.running():
		return fmt.Sprintf("waiting for the model, at step %d", m.Turn.Steps)
	case m.Turn != nil || tx.Waiting() > 0:
		return "waiting for its turn to run"
	}
	return "idle"
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
