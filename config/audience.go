package config

import (
	"slices"
	"strings"
)

// Role is how far a sender is trusted.
type Role string

// The roles, from least to most trusted.
const (
	RoleGuest  Role = "guest"  // may chat, and use the web
	RoleMember Role = "member" // may use tools, inside a workspace of their own
	RoleOwner  Role = "owner"  // may do all that the agent's access allows
)

// HearsInGroup reports whether Groups lets a sender speak in a group chat. It gives nobody a role.
func (c Channel) HearsInGroup(chat, sender string) bool {
	return len(c.Groups) == 0 || slices.ContainsFunc(c.Groups, func(item string) bool {
		where, who, narrowed := strings.Cut(item, "=")
		return (where == chat || where == "*") && (!narrowed || who == sender || who == "*")
	})
}

// TakesCommands reports whether CommandsFrom lets a sender use the commands of their role.
func (c Channel) TakesCommands(sender string, role Role) bool {
	return len(c.CommandsFrom) == 0 || role == RoleOwner || slices.Contains(c.CommandsFrom, sender) || slices.Contains(c.CommandsFrom, "*")
}

// narrowing refuses an empty list, which reads as nobody and would mean everybody.
func narrowing(r *report, at key, items []string) []string {
	if _, written := r.sources[at.String()]; written && len(items) == 0 {
		r.add(at, "is empty", "write [none] to allow none, or remove the key to allow all")
	}
	return slices.Clone(items)
}

func resolveGroups(r *report, at key, items []string) []string {
	items = narrowing(r, at, items)
	for i, item := range items {
		chat, sender, narrowed := strings.Cut(item, "=")
		chat, sender = strings.TrimSpace(chat), strings.TrimSpace(sender)
		if chat == "" || narrowed && sender == "" {
			r.add(at, "an item is not CHAT or CHAT=SENDER", "write it like -1001234567890=42; `holdfast sessions` shows each chat's id")
		}
		if items[i] = chat; narrowed {
			items[i] += "=" + sender
		}
	}
	return items
}
