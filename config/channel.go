package config

import (
	"cmp"
	"slices"
	"strings"
)

// Channel is one account on a chat platform.
type Channel struct {
	// `telegram`, `slack`, `discord`, `matrix` or `webhook`.
	// Default: the id
	Type string `mapstructure:"type"`
	// The bot's token. Two channels cannot share one, even across tenants.
	Token string `mapstructure:"token" holds:"secret"`
	// A second token, for a platform that takes one to listen, as Slack does.
	AppToken string `mapstructure:"app_token" holds:"secret"`
	// A self-hosted API server, a Matrix homeserver, or where a webhook's replies go.
	// Default: the platform's
	APIURL string `mapstructure:"api_url" holds:"url"`
	// Who answers.
	// Default: the default agent
	Agent string `mapstructure:"agent"`
	// `CHAT=AGENT`, for each chat that another agent answers.
	Routes []string `mapstructure:"routes" holds:"pairs"`

	// Sender ids with the owner role.
	Owners []string `mapstructure:"owners"`
	// Sender ids that need no pairing, or `"*"` for anyone.
	AllowFrom []string `mapstructure:"allow_from"`
	// The role of those in `allow_from`: `guest`, `member` or `owner`.
	// Default: `member`; `guest` for `"*"`
	Role Role `mapstructure:"role"`
	// The only group chats in which the agent answers: `CHAT`, or `CHAT=SENDER` for one sender there.
	// `"*=SENDER"` is that sender in any, and `[none]` closes all. A sender still needs a role.
	// Default: all
	Groups []string `mapstructure:"groups"`
	// The only senders, beside owners, whose commands count, or `[none]`. From anyone else a command
	// is plain text.
	// Default: all
	CommandsFrom []string `mapstructure:"commands_from"`

	// Keep sends under the platform's rates. If `false`, only a 429 slows them.
	// Default: `true`
	Pace *bool `mapstructure:"pace"`
	// In a group, answer only when addressed.
	// Default: `true`
	RequireMention *bool `mapstructure:"require_mention"`

	// Guard is set for a hosted tenant's account, whose adapter must connect through it.
	Guard *Guard `mapstructure:"-"`
}

// AgentFor returns the agent that answers in a chat.
func (c Channel) AgentFor(chat string) string {
	for _, route := range c.Routes {
		if agent, found := strings.CutPrefix(route, chat+"="); found && !strings.Contains(agent, "=") {
			return agent
		}
	}
	return c.Agent
}

// Paced reports whether sends keep under the platform's published rates.
func (c Channel) Paced() bool { return c.Pace == nil || *c.Pace }

// NeedsMention reports whether the agent answers in a group only when addressed.
func (c Channel) NeedsMention() bool { return c.RequireMention == nil || *c.RequireMention }

// resolveChannels needs c's agents resolved.
func resolveChannels(c Config, known Known, r *report) map[string]Channel {
	agents, defaultAgent := indexOf(c.Agents), c.DefaultAgent()
	tokenUsers := map[string]string{}

	return resolveEach(r, "channels", c.Channels, func(at key, id string, ch Channel) Channel {
		switch id {
		case "api", "once":
			r.note(at, r.sources[at.String()], "this id is reserved for the HTTP API's sessions", "choose another")
		case "subagent", "cron":
			r.note(at, r.sources[at.String()], "this id is reserved for the sessions of "+id+" runs", "choose another")
		}
		if ch.Type == "" && !slices.ContainsFunc(known.ChannelTypes, func(t string) bool { return strings.EqualFold(t, id) }) {
			r.add(at.child("type"), "is missing, and the id is not a type", suggest(id, known.ChannelTypes))
		}
		ch.Type = oneOf(r, at.child("type"), cmp.Or(ch.Type, id), known.ChannelTypes...)
		ch.APIURL = r.url(at.child("api_url"), ch.APIURL)

		r.credential(at.child("token"), ch.Token)
		if other, taken := tokenUsers[ch.Token]; taken && ch.Token != "" {
			r.add(at.child("token"), "is also the token of "+other+", and each would take the other's messages", "give each channel its own")
		}
		tokenUsers[ch.Token] = at.String()

		var defined bool
		if ch.Agent, defined = agents.find(cmp.Or(ch.Agent, defaultAgent)); !defined {
			r.add(at.child("agent"), "names an agent that is not defined", suggest(ch.Agent, agents.ids))
		}

		r.credential(at.child("app_token"), ch.AppToken)
		ch.Routes = resolveRoutes(r, at.child("routes"), ch.Routes, agents)
		ch.Owners, ch.AllowFrom = slices.Clone(ch.Owners), slices.Clone(ch.AllowFrom)
		ch.Groups, ch.CommandsFrom = resolveGroups(r, at.child("groups"), ch.Groups), narrowing(r, at.child("commands_from"), ch.CommandsFrom)
		if slices.Contains(ch.Owners, "*") {
			r.add(at.child("owners"), `cannot hold "*"`, "list sender ids")
		}
		if ch.Role != "" {
			ch.Role = oneOf(r, at.child("role"), ch.Role, RoleGuest, RoleMember, RoleOwner)
		}
		return ch
	})
}

func resolveRoutes(r *report, at key, routes []string, agents index) (resolved []string) {
	routed := map[string]bool{}
	for _, route := range routes {
		cut := max(strings.LastIndex(route, "="), 0)
		chat, name := strings.TrimSpace(route[:cut]), strings.TrimSpace(strings.TrimPrefix(route[cut:], "="))
		switch agent, defined := agents.find(name); {
		case chat == "":
			r.add(at, "an item is not CHAT=AGENT", "write it like -1001234567890=support; `holdfast sessions` shows each chat's id")
		case !defined:
			r.add(at, "names an agent that is not defined", suggest(agent, agents.ids))
		case routed[chat]:
			r.add(at, "names a chat twice", "keep one")
		default:
			resolved, routed[chat] = append(resolved, chat+"="+agent), true
		}
	}
	return resolved
}
