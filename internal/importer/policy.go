package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

// counterpart is one of Holdfast's tools, and each name under which OpenClaw allows or denies its like.
type counterpart struct {
	tool  string
	names []string
}

func counterparts() []counterpart {
	like := func(tool string, names ...string) counterpart { return counterpart{tool, names} }
	all := []counterpart{
		like("read", "read", "group:fs"), like("ls", "ls", "read", "group:fs"), like("grep", "read", "group:fs"),
		like("write", "write", "group:fs"), like("edit", "edit", "group:fs"),
		like("exec", "exec", "bash", "group:runtime"), like("process", "process", "group:runtime"),
	}
	for _, c := range []counterpart{
		like("web_fetch", "group:web"), like("web_search", "group:web"), like("memory_search", "group:memory"),
		like("message", "group:messaging"), like("cron", "automations", "group:automation"), like("restart", "gateway", "group:automation"),
		like("sessions_spawn", "group:sessions"), like("sessions_send", "group:sessions"),
		like("sessions_list", "group:sessions"), like("sessions_history", "group:sessions"),
	} {
		all = append(all, counterpart{c.tool, append(c.names, c.tool, "group:openclaw")})
	}
	return all
}

// layer is one place in which tools are filtered. With no allow, it allows all.
type layer struct{ allow, deny []string }

// policy allows what each of its layers does.
type policy []layer

func (p policy) permits(names ...string) bool {
	covers := func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(strings.ToLower(pattern), name) })
	}
	return !slices.ContainsFunc(p, func(l layer) bool {
		return slices.ContainsFunc(l.deny, covers) || len(l.allow) > 0 && !slices.ContainsFunc(l.allow, covers)
	})
}

func profileTools(profile string) []string {
	switch profile {
	case "minimal":
		return []string{"session_status"}
	case "messaging":
		return []string{"message", "sessions_list", "sessions_history", "sessions_send", "group:plugins"}
	case "coding":
		return []string{"group:fs", "group:runtime", "group:web", "group:sessions", "group:memory", "cron", "group:plugins"}
	}
	return nil
}

// policyOf reads a tools section. What it holds for one sender or one provider binds all here.
func policyOf(tools, profile *openclaw.Setting) policy {
	p := policy{
		{allow: profileTools(profile.Choice("full", "coding", "messaging", "minimal"))},
		{allow: tools.At("allow").Texts(), deny: tools.At("deny").Texts()},
	}
	for i, also := 0, tools.At("alsoAllow").Texts(); i < len(p); i++ {
		if len(p[i].allow) > 0 {
			p[i].allow = append(p[i].allow, also...)
		}
	}
	for _, section := range []*openclaw.Setting{tools.At("toolsBySender"), tools.At("byProvider")} {
		for _, key := range section.Keys() {
			p = append(p, policyOf(section.At(key), section.At(key, "profile"))...)
		}
	}
	return p
}

// confine gives an agent no more than it had. Holdfast cannot take a single tool away, so one
// that was denied waits for an owner's approval.
func (t *translation) confine(id string, a *agentEntry) {
	shared, own := t.root.At("tools"), a.setting.At("tools")
	a.policy = append(policyOf(shared, cmp.Or(own.At("profile"), shared.At("profile"))), policyOf(own, nil)...)
	a.policy = append(a.policy, layer{deny: t.sandboxDenies(id, a.setting)}, layer{deny: t.sessionsDeny(id)})
	if shared.At("web", "fetch", "enabled").Off() {
		a.policy = append(a.policy, layer{deny: []string{"web_fetch"}})
	}

	reviewed := t.reviewsCommands(id, own.At("exec"), shared.At("exec"))
	for _, c := range counterparts() {
		absent := c.tool == "web_search" && t.file.Web.BraveKey == ""
		if !absent && (!a.policy.permits(c.names...) || reviewed && c.tool == "exec") {
			a.Ask = append(a.Ask, c.tool)
		}
	}

	a.Access = config.AccessWorkspace
	if !a.policy.permits("write", "edit", "group:fs") && !a.policy.permits("exec", "bash", "group:runtime") {
		a.Access = config.AccessReadOnly
		a.Ask = slices.DeleteFunc(a.Ask, func(tool string) bool {
			return slices.Contains([]string{"write", "edit", "exec", "process", "restart"}, tool)
		})
	}
	t.notes.add("the access of agent "+id, "it is %s, so its tools stay in its workspace; agents.%s.access can raise it", a.Access, id)
	if len(a.Ask) > 0 {
		t.notes.add("the tool policy of agent "+id, "OpenClaw denied or reviewed %s for someone, so each call now needs an owner's approval; see agents.%s.ask",
			strings.Join(a.Ask, ", "), id)
	}
}

// sandboxDenies returns the tools that could not reach the real workspace from a container.
func (t *translation) sandboxDenies(id string, entry *openclaw.Setting) []string {
	at := func(key string) *openclaw.Setting {
		return cmp.Or(entry.At("sandbox", key), t.root.At("agents", "defaults", "sandbox", key))
	}
	if at("mode").Choice("off", "non-main", "all") == "off" {
		return nil
	}
	t.file.Sandbox.Network = config.NetworkNone
	t.notes.add("the sandbox of agent "+id, "its limits now hold in all its sessions, and no agent's commands reach the network; see sandbox.network")

	denied := []string{"group:web", "group:automation", "group:messaging", "group:plugins"}
	switch at("workspaceAccess").Choice("none", "ro", "rw") {
	case "none":
		return append(denied, "group:fs", "group:runtime", "group:memory")
	case "ro":
		return append(denied, "write", "edit", "group:runtime")
	}
	return denied
}

// sessionsDeny returns the tools that the mode of some chat's session held back.
func (t *translation) sessionsDeny(id string) (denied []string) {
	for _, a := range t.source.Agents {
		for _, s := range a.Sessions {
			switch {
			case a.ID != id || s.Chat.Channel == "" || transient(s.Key) || cmp.Or(s.Permissions, "full") == "full":
			case s.Permissions == "read-only":
				return []string{"write", "edit", "exec"}
			default:
				denied = []string{"exec"}
			}
		}
	}
	return denied
}

// reviewsCommands reports whether any command could be refused, or put to a person.
func (t *translation) reviewsCommands(id string, own, shared *openclaw.Setting) bool {
	at := func(key string) string { return cmp.Or(own.At(key), shared.At(key)).Text() }
	host := t.source.State.Exec
	rules := []openclaw.ExecRule{{Security: at("mode")}, {Security: at("security"), Ask: at("ask")}, host.Defaults, host.Agents[id], host.Agents["*"]}

	return slices.ContainsFunc(rules, func(rule openclaw.ExecRule) bool {
		return cmp.Or(rule.Security, "full") != "full" || rule.Ask == "always"
	})
}

// keepCronForOwners holds members to what OpenClaw let them do: there, only an owner made jobs.
func (t *translation) keepCronForOwners() {
	for _, id := range t.agentIDs() {
		a := t.file.Agents[id]
		if !slices.Contains(a.Ask, "cron") && slices.ContainsFunc(t.accounts, func(c *account) bool { return c.hasMembers() && c.reaches(id) }) {
			a.Ask = append(a.Ask, "cron")
			t.notes.add("scheduling with agent "+id, "OpenClaw kept it from members, so cron needs an owner's approval; see agents.%s.ask", id)
		}
	}
}
