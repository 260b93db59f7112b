package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

// room is a group chat's entry, and the one whose rules it inherits.
type room struct {
	key          string
	entry, above *openclaw.Setting
}

func (r room) at(key string) *openclaw.Setting { return cmp.Or(r.entry.At(key), r.above.At(key)) }

func (t *translation) roomsOf(a *account) (rooms []room) {
	add := func(section, above *openclaw.Setting) {
		for _, key := range section.Keys() {
			rooms = append(rooms, room{key, section.At(key), above})
		}
	}
	if a.name != "discord" {
		section := cmp.Or(a.at("groups"), a.at("rooms"), a.at("channels"))
		add(section, section.At(anyone))
		return rooms
	}

	for _, key := range a.at("guilds").Keys() {
		guild := a.at("guilds").At(key)
		if add(guild.At("channels"), guild); len(guild.At("channels").Keys()) == 0 {
			rooms = append(rooms, room{anyone, guild, nil})
		}
	}
	return rooms
}

// admitGroups lists the groups in which each sender was heard. Without that list, a role holds in all.
func (t *translation) admitGroups(a *account) {
	policy := cmp.Or(a.at("groupPolicy"), t.root.At("channels", "defaults", "groupPolicy")).Choice("allowlist", "open", "disabled")
	rooms := t.roomsOf(a)
	if len(rooms) == 0 && policy == "open" {
		rooms = []room{{key: anyone}}
	}
	if policy == "disabled" {
		rooms = nil
	}

	// An item for any chat would cover those that have stricter rules, too.
	exceptions := slices.ContainsFunc(rooms, func(r room) bool {
		return r.key != anyone && (restricts(r.entry) || cmp.Or(r.entry.At("allowFrom"), r.entry.At("users"), r.entry.At("groupPolicy")) != nil)
	})
	var mention bool
	var unprompted []string
	for _, r := range rooms {
		chat, valid := a.chat(r.key)
		understood := []string{"allowFrom", "users", "groupPolicy", "channels"}
		switch {
		case r.entry != nil && !valid && (r.key != anyone || exceptions || a.name == "discord"):
			t.notes.add(r.entry.Path, "a group is let in by its own id; add each to channels.%s.groups", a.id)
		case restricts(r.entry, understood...), restricts(r.above, understood...):
			t.notes.add(r.entry.Path, "it was off, or had limits that Holdfast cannot hold for one group, so the agent does not answer there")
		default:
			a.Groups = append(a.Groups, t.heardIn(a, r, chat, policy)...)
			if cmp.Or(r.at("requireMention"), a.at("requireMention")).Off() {
				unprompted = append(unprompted, chat)
			} else {
				mention = true
			}
		}
	}

	switch {
	case len(a.Groups) == 0:
		a.Groups = []string{nobody}
	case !mention:
		a.RequireMention = new(false)
	case len(unprompted) > 0:
		t.notes.add("answering unasked in "+a.id+":"+strings.Join(unprompted, ", "), "another group needed a mention, so all do; see channels.%s.require_mention", a.id)
	}
}

// heardIn returns the items of groups for one room.
func (t *translation) heardIn(a *account, r room, chat, policy string) (items []string) {
	if own := r.at("groupPolicy"); own != nil {
		policy = own.Choice("allowlist", "open", "disabled")
	}
	list := cmp.Or(r.at("allowFrom"), r.at("users"))
	listsSenders := policy == "allowlist" && (a.name == telegram || a.name == "matrix")
	if list == nil && listsSenders {
		list = cmp.Or(a.at("groupAllowFrom"), a.allowList()) // Never those who were only paired.
	}

	senders := t.senders(a, list)
	switch {
	case policy == "disabled":
		return nil
	case list == nil && !listsSenders, slices.Contains(senders, anyone):
		if !slices.Contains(a.AllowFrom, anyone) {
			t.notes.add("strangers in the group "+a.id+":"+chat, "only those with a role are answered; see channels.%s.allow_from", a.id)
		}
		return []string{chat}
	}
	for _, sender := range senders {
		if a.knows(sender) {
			items = append(items, chat+"="+sender)
		} else {
			t.notes.add("the sender "+sender+" in the group "+a.id+":"+chat, "they could not send direct messages, which a role here allows")
		}
	}
	return items
}
