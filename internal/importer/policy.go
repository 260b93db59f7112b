package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		return slices.ContainsFunc(names, func(name string) bool {
			return pattern == name || !strings.HasPrefix(name, "group:") && doublestar.MatchUnvalidated(pattern, name)
		})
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
		return []string{"message", "sessions_list", "sessions_history", "sessions_send", "sessions_spawn", "group:plugins"}
	case "coding":
		return []string{"group:fs", "group:runtime", "group:web", "group:sessions", "group:memory", "cron", "group:plugins"}
	}
	return nil
}

// layerOf reads a section's own lists.
func layerOf(tools *openclaw.Setting) layer {
	return layer{allow: tools.At("allow").Texts(), deny: tools.At("deny").Texts()}.with(tools.At("alsoAllow"))
}

func (l layer) with(also *openclaw.Setting) layer {
	if more := also.Texts(); len(l.allow) > 0 {
		l.allow = append(l.allow, more...)
	}
	return l
}

// profileOf reads the profile of the first section that has one, and its additions likewise.
func profileOf(own, shared *openclaw.Setting) layer {
	at := func(key string) *openclaw.Setting { return cmp.Or(own.At(key), shared.At(key)) }
	return layer{allow: profileTools(at("profile").Choice("full", "coding", "messaging", "minimal"))}.with(at("alsoAllow"))
}

// policyOf reads a tools section. What it holds for one sender or one provider binds all here.
func policyOf(tools *openclaw.Setting) policy {
	p := policy{layerOf(tools)}
	for _, section := range []*openclaw.Setting{tools.At("toolsBySender"), tools.At("byProvider")} {
		for _, key := range section.Keys() {
			p = append(p, profileOf(section.At(key), nil), layerOf(section.At(key)))
		}
	}
	return p
}
