package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

// ownersKeyBytesMax leaves room in a session's key for the digests that may follow.
const ownersKeyBytesMax = 200

// chat is where a session goes on, or a job reports.
type chat struct {
	delivery.Route
	peer string // whose direct chat it is, if anyone's
}

// ownersName returns a session that only the operator and owners can read.
func ownersName(agent, key string) session.Name {
	plain := strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return -1
		}
		return r
	}, key)
	if len(plain) > ownersKeyBytesMax || plain != key {
		plain = strings.ToValidUTF8(plain[:min(len(plain), ownersKeyBytesMax)], "") + "-" + digest(key)[:8]
	}
	return session.Name(agent + ":" + session.ChannelAPI + ":openclaw-" + plain)
}

// transient reports whether a session is one that no person talked to.
func transient(key string) bool {
	sort, _, _ := strings.Cut(key, ":")
	return slices.Contains([]string{"subagent", "cron", "hook", "acp"}, sort) || strings.HasSuffix(key, ":heartbeat")
}

// chatOf returns the chat whose people may read all of a session, or nil if there is none.
func (p *plan) chatOf(agent string, s openclaw.Session) *chat {
	if s.Key == p.mainKey || s.Key == "global" {
		if !p.sharedMain {
			return nil // The owner's chat has a session of its own.
		}
		return p.ownersChat(agent, s)
	}

	// Only a key that names the chat's own peer was that chat's alone.
	a, key := p.account(s.Chat.Channel, s.Chat.Account), ":"+strings.ToLower(s.Key)+":"
	if a == nil {
		return nil
	}
	peer, _, _ := strings.Cut(a.bare(s.Chat.Peer), ":topic:")
	named := func(kind string) bool { return strings.Contains(key, ":"+kind+":"+strings.ToLower(peer)+":") }
	var c *chat
	switch id, valid := a.chat(peer); {
	case named("direct") && strings.HasPrefix(key, ":"+a.name+":"):
		c = a.directChat(s)
	case valid && (named("group") || named("channel") || named("room")):
		c = &chat{Route: delivery.Route{Channel: a.id, Chat: id}}
	}
	if c != nil && (strings.Contains(key, ":thread:") || strings.Contains(key, ":topic:")) {
		if s.Chat.Thread == "" {
			return nil
		}
		c.Thread = a.thread(s.Chat.Thread)
	}
	return c
}

// thread returns none for Telegram's general topic, as its adapter does.
func (a *account) thread(id string) string {
	if a.name == telegram && id == "1" {
		return ""
	}
	return id
}

// directChat returns the one in which a session was last held. Only on Telegram is its id the sender's.
func (a *account) directChat(s openclaw.Session) *chat {
	peer, isSender := a.sender(s.Chat.Peer)
	id, isChat := a.chat(s.Chat.Native)
	if a.name == telegram {
		id, isChat = peer, isSender
	}
	if !isSender || !isChat {
		return nil
	}
	return &chat{Route: delivery.Route{Channel: a.id, Chat: id}, peer: peer}
}

// ownersChat returns where an owner talks to an agent alone: where they last did, or the only such chat.
func (p *plan) ownersChat(agent string, last openclaw.Session) *chat {
	var all []*chat
	for _, a := range p.accounts {
		for _, owner := range a.Owners {
			s := last
			if id, _ := a.sender(s.Chat.Peer); p.account(s.Chat.Channel, s.Chat.Account) != a || id != owner {
				s = openclaw.Session{}
				s.Chat.Peer = owner
			}
			c := a.directChat(s)
			switch {
			case c == nil || p.proposed.Channels[a.id].AgentFor(c.Chat) != agent:
			case s.Chat.Channel != "":
				return c
			default:
				all = append(all, c)
			}
		}
	}
	if len(all) != 1 {
		return nil
	}
	return all[0]
}

// confidant returns the owner whose own chat it is under the config in effect, if anyone's.
func (p *plan) confidant(c *chat) string {
	if c == nil || !slices.Contains(p.effective.Channels[c.Channel].Owners, c.peer) {
		return ""
	}
	return c.Channel + ":" + c.peer
}

func channelOf(c *chat) string { return cmp.Or(c, &chat{}).Channel }

// reportsTo returns the chat that got a job's results, or nil.
func (p *plan) reportsTo(job openclaw.Job, agent string) *chat {
	d := job.Delivery
	switch {
	case d.Mode == "webhook", d.Mode == "none" && job.Target != "main":
		return nil
	case d.To != "":
		return p.addressed(job)
	}
	key := strings.TrimPrefix(cmp.Or(job.Session, p.mainKey), "agent:"+agent+":")
	for _, a := range p.source.Agents {
		if i := slices.IndexFunc(a.Sessions, func(s openclaw.Session) bool { return s.Key == key }); a.ID == agent && i >= 0 && key != p.mainKey {
			return p.chatOf(agent, a.Sessions[i])
		}
	}
	if key != p.mainKey {
		return nil
	}
	return p.ownersChat(agent, openclaw.Session{})
}

func (p *plan) addressed(job openclaw.Job) *chat {
	d := job.Delivery
	platform, _, _ := strings.Cut(d.To, ":")
	a := cmp.Or(p.account(d.Channel, d.Account), p.account(platform, d.Account))
	if a == nil {
		return nil
	}
	to, topic, _ := strings.Cut(d.To, ":topic:")
	id, valid := a.chat(to)
	if !valid || a.name != telegram && strings.Contains(to, "user:") { // A person's id there is not that of their chat.
		return nil
	}
	c := &chat{Route: delivery.Route{Channel: a.id, Chat: id, Thread: a.thread(cmp.Or(strings.Trim(string(d.Thread), `"`), topic))}}
	if a.name == telegram {
		c.peer = id
	}
	return c
}
