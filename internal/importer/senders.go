package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

const (
	anyone = "*"
	// nobody closes a list that would be open if it were empty.
	nobody = "none"
)

// senders returns the ids in a list, with its access groups written out.
func (t *translation) senders(a *account, list *openclaw.Setting) (ids []string) {
	for _, entry := range list.Texts() {
		entries := []string{entry}
		if name, isGroup := strings.CutPrefix(entry, "accessGroup:"); isGroup {
			if group := t.root.At("accessGroups", name); group.At("type").Text() == "message.senders" {
				entries = append(group.At("members", anyone).Texts(), group.At("members", a.name).Texts()...)
			}
		}
		for _, member := range entries {
			if id, valid := a.sender(member); valid || entry == anyone {
				ids = append(ids, id)
			} else {
				t.notes.add(member+" in "+list.Path, "it is not a sender's id on %s", a.name)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// restricts reports whether a chat's entry holds something, other than the keys that are
// understood, that may have kept someone out or taken tools away.
func restricts(entry *openclaw.Setting, understood ...string) bool {
	harmless := append([]string{
		"requireMention", "systemPrompt", "historyLimit", "ignoreOtherMentions", "allowBots", "autoThread", "slug", "reactionNotifications",
	}, understood...)
	return entry.At("enabled").Off() || entry.At("allow").Off() || slices.ContainsFunc(entry.Keys(), func(key string) bool {
		return !slices.Contains(harmless, key) && len(entry.At(key).Unread()) > 0
	})
}

// admit gives a role to those who could send direct messages, and to nobody else.
func (t *translation) admit(a *account, ownersOnly bool) {
	policy := cmp.Or(a.own.At("dmPolicy"), a.own.At("dm", "policy"), a.shared.At("dmPolicy"), a.shared.At("dm", "policy")).
		Choice("pairing", "allowlist", "open", "disabled")
	if policy == "disabled" || a.at("dm", "enabled").Off() {
		t.notes.add("the senders on "+a.id, "direct messages were off, and a role here allows them; list whom to let in under channels.%s", a.id)
		return
	}
	a.AllowFrom = t.senders(a, a.allowList())
	if outer := a.shared.At("allowFrom").Texts(); policy != "open" || len(outer) > 0 && !slices.Contains(outer, anyone) {
		a.AllowFrom = slices.DeleteFunc(a.AllowFrom, func(id string) bool { return id == anyone })
	}
	t.pair(a, policy)
	t.chooseOwners(a)

	barred := func(id string) bool {
		if a.limited(id) {
			t.notes.add("the sender "+a.id+":"+id, "their direct chat had limits of its own, which a role cannot hold")
			return true
		}
		return false
	}
	a.Owners = slices.DeleteFunc(a.Owners, barred)
	a.AllowFrom = slices.DeleteFunc(a.AllowFrom, func(id string) bool { return ownersOnly || slices.Contains(a.Owners, id) || barred(id) })
	a.paired = slices.DeleteFunc(a.paired, func(p channels.Paired) bool {
		return ownersOnly || slices.Contains(a.Owners, p.Sender) || barred(p.Sender)
	})

	if slices.Contains(a.AllowFrom, anyone) {
		t.notes.add("strangers on "+a.id, "they are guests, with only the web tools; channels.%s.role can raise that", a.id)
	}
	if len(a.Owners) == 0 {
		t.notes.add("the owner of "+a.id, "commands.ownerAllowFrom names nobody who could write there; add your id to channels.%s.owners", a.id)
	}
}

func (a *account) allowList() *openclaw.Setting {
	return cmp.Or(a.own.At("allowFrom"), a.own.At("dm", "allowFrom"), a.shared.At("allowFrom"), a.shared.At("dm", "allowFrom"))
}

// limited reports whether a sender's direct chat had rules of its own. For anyone, any chat's count.
func (a *account) limited(id string) bool {
	direct := a.at("direct")
	if id == anyone {
		return slices.ContainsFunc(direct.Keys(), func(key string) bool { return restricts(direct.At(key)) })
	}
	return restricts(cmp.Or(direct.At(id), direct.At(anyone)))
}

func (t *translation) pair(a *account, policy string) {
	for _, pairing := range t.source.State.Pairings {
		if pairing.Channel != a.name || !a.isCalled(pairing.Account) {
			continue
		}
		switch id, valid := a.sender(pairing.Sender); {
		case !valid:
			t.notes.add("the paired sender "+a.id+":"+pairing.Sender, "it is not a sender's id on %s", a.name)
		case policy != "pairing":
			t.notes.add("the paired sender "+a.id+":"+id, "a pairing did not count under the policy %s", policy)
		default:
			a.paired = append(a.paired, channels.Paired{Channel: a.id, Sender: id, Role: config.RoleMember, Since: pairing.Since})
		}
	}
}

func (t *translation) chooseOwners(a *account) {
	for _, entry := range t.root.At("commands", "ownerAllowFrom").Texts() {
		ignored := strings.Contains(entry, ":user:") // As OpenClaw does.
		if id, valid := a.sender(entry); valid && !ignored && a.knows(id) && !slices.Contains(a.Owners, id) {
			a.Owners = append(a.Owners, id)
		}
	}
}

// limitCommands says who but an owner may use commands, where not every sender could.
func (t *translation) limitCommands(a *account) {
	commands := t.root.At("commands")
	list := cmp.Or(commands.At("allowFrom", a.name), commands.At("allowFrom", anyone))
	switch senders := t.senders(a, list); {
	case commands.At("text").Off():
		a.CommandsFrom = []string{nobody}
		t.notes.add("commands on "+a.id, "they were off as text, so only owners have them; see channels.%s.commands_from", a.id)
	case list == nil, slices.Contains(senders, anyone):
	case len(senders) == 0:
		a.CommandsFrom = []string{nobody}
	default:
		a.CommandsFrom = senders
	}
}

// knows reports whether a sender has a role.
func (a *account) knows(id string) bool {
	return slices.Contains(a.Owners, id) || slices.Contains(a.AllowFrom, id) || slices.Contains(a.AllowFrom, anyone) ||
		slices.ContainsFunc(a.paired, func(p channels.Paired) bool { return p.Sender == id })
}

func (a *account) hasMembers() bool {
	return len(a.paired) > 0 || slices.ContainsFunc(a.AllowFrom, func(id string) bool { return id != anyone })
}
