package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

// bind says which agent answers where. It reports that nobody may be let in, if a binding cannot
// be carried: those whom it sent to one agent would reach another.
func (t *translation) bind(a *account) (closed bool) {
	var exact, anyAccount string
	var lost []*openclaw.Setting
	for _, binding := range t.root.At("bindings").Items() {
		match := binding.At("match")
		key := match.At("accountId").Text()
		if !strings.EqualFold(match.At("channel").Text(), a.name) || key != "*" && !a.isCalled(key) {
			continue
		}
		agent, peer := strings.ToLower(binding.At("agentId").Text()), match.At("peer")
		chat, isChat := a.chat(peer.At("id").Text())
		direct := slices.Contains([]string{"direct", "dm"}, peer.At("kind").Text())
		narrowed := cmp.Or(match.At("guildId"), match.At("teamId"), match.At("roles")) != nil

		switch {
		case t.file.Agents[agent] == nil, narrowed, peer != nil && (!isChat || direct && a.name != telegram):
			lost = append(lost, binding)
		case peer != nil:
			if !slices.ContainsFunc(a.Routes, func(route string) bool { return strings.HasPrefix(route, chat+"=") }) {
				a.Routes = append(a.Routes, chat+"="+agent)
			}
		case key == "*":
			anyAccount = cmp.Or(anyAccount, agent)
		default:
			exact = cmp.Or(exact, agent)
		}
	}

	a.Agent = cmp.Or(exact, anyAccount, t.defaultAgent)
	for _, binding := range lost {
		if !strings.EqualFold(binding.At("agentId").Text(), a.Agent) {
			closed = true
			t.notes.add(binding.Path, "a route names one chat by its id, so only owners are let in on %s; add routes, and then the others", a.id)
		}
	}
	return closed
}

// isCalled reports whether a key means this account. An empty one is the platform's usual account.
func (a *account) isCalled(key string) bool {
	return strings.EqualFold(a.key, key) || key == "" && a.usual
}

func (a *account) reaches(agent string) bool {
	return a.Agent == agent || slices.ContainsFunc(a.Routes, func(route string) bool { return strings.HasSuffix(route, "="+agent) })
}
