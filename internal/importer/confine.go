package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

// confine gives an agent no more than it had. Holdfast cannot take a single tool away, so one
// that was denied waits for an owner's approval.
func (t *translation) confine(id string, a *agentEntry) {
	shared, own := t.root.At("tools"), a.setting.At("tools")
	a.policy = slices.Concat(policy{profileOf(own, shared)}, policyOf(shared), policyOf(own), t.sandboxPolicy(id, a.setting))
	a.policy = append(a.policy, layer{deny: t.sessionsDeny(id)}, layer{deny: t.switchedOff()})
	if a.policy.narrowedBy(layerOf(shared.At("subagents", "tools"))) {
		a.policy = append(a.policy, layer{deny: []string{"sessions_spawn"}})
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

// switchedOff returns the tools that a setting of their own stopped, or held to less than they do here.
func (t *translation) switchedOff() (denied []string) {
	fetch := t.root.At("tools", "web", "fetch")
	if blocked := fetch.At("ssrfPolicy", "blockedHostnames").Texts(); fetch.At("enabled").Off() || len(blocked) > 0 {
		denied = append(denied, "web_fetch")
	}
	if t.root.At("cron", "enabled").Off() {
		denied = append(denied, "cron")
	}
	if t.root.At("commands", "restart").Off() {
		denied = append(denied, "restart")
	}
	return denied
}

// narrowedBy reports whether the layer for subagents took away a tool that one has here.
func (p policy) narrowedBy(subagents layer) bool {
	return slices.ContainsFunc(counterparts(), func(c counterpart) bool {
		lacked := slices.Contains([]string{"message", "cron", "restart"}, c.tool)
		return !lacked && p.permits(c.names...) && !policy{subagents}.permits(c.names...)
	})
}

// sandboxPolicy allows what a container did, less the tools that could not reach the real workspace from there.
func (t *translation) sandboxPolicy(id string, entry *openclaw.Setting) policy {
	at := func(key string) *openclaw.Setting {
		return cmp.Or(entry.At("sandbox", key), t.root.At("agents", "defaults", "sandbox", key))
	}
	if at("mode").Choice("off", "non-main", "all") == "off" {
		return nil
	}
	t.file.Sandbox.Network = config.NetworkNone
	t.notes.add("the sandbox of agent "+id, "its limits now hold in all its sessions, and no agent's commands reach the network; see sandbox.network")

	denied := []string{"group:web", "group:automation", "group:messaging", "group:plugins", "group:memory"}
	switch at("workspaceAccess").Choice("none", "ro", "rw") {
	case "none":
		denied = append(denied, "group:fs", "group:runtime")
	case "ro":
		denied = append(denied, "write", "edit", "group:runtime")
	}
	return policy{{deny: denied}, layerOf(t.root.At("tools", "sandbox", "tools")), layerOf(entry.At("tools", "sandbox", "tools"))}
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

// reviewsCommands reports whether any command could be refused, put to a person, or run on another machine.
func (t *translation) reviewsCommands(id string, own, shared *openclaw.Setting) bool {
	at := func(key string) string { return cmp.Or(own.At(key), shared.At(key)).Text() }
	host := t.source.State.Exec
	rules := []openclaw.ExecRule{{Security: at("mode")}, {Security: at("security"), Ask: at("ask")}, host.Defaults, host.Agents[id], host.Agents["*"]}

	return at("host") == "node" || slices.ContainsFunc(rules, func(rule openclaw.ExecRule) bool {
		return cmp.Or(rule.Security, "full") != "full" || rule.Ask == "always"
	})
}

// keepCronForOwners holds members to what OpenClaw let them do: there, only an owner made jobs.
func (t *translation) keepCronForOwners() {
	for _, id := range t.agentIDs() {
		a := t.file.Agents[id]
		if !slices.Contains(a.Ask, "cron") && t.servesMembers(id) {
			a.Ask = append(a.Ask, "cron")
			t.notes.add("scheduling with agent "+id, "OpenClaw kept it from members, so cron needs an owner's approval; see agents.%s.ask", id)
		}
	}
}

func (t *translation) servesMembers(agent string) bool {
	return slices.ContainsFunc(t.accounts, func(a *account) bool { return a.hasMembers() && a.reaches(agent) })
}
