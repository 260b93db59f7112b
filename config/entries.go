package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

func resolveProviders(c Config, known Known, r *report) map[string]Provider {
	return resolveEach(r, "providers", c.Providers, func(at key, id string, p Provider) Provider {
		v, isVendor := VendorByID(id)

		if v.at(cmp.Or(p.BaseURL, v.BaseURL)) && slices.Contains(known.APIs, v.api) {
			p.API = cmp.Or(p.API, v.api)
		}
		if r.hosted && p.Guard == nil {
			return p // It is the operator's, and resolved.
		}
		p.API = oneOf(r, at.child("api"), cmp.Or(p.API, "openai-chat"), known.APIs...)
		p.BaseURL = r.url(at.child("base_url"), cmp.Or(p.BaseURL, v.BaseURL))
		if p.BaseURL == "" {
			r.add(at.child("base_url"), "is missing", "give the server's address, such as http://127.0.0.1:11434/v1")
		}

		r.credential(at.child("api_key"), p.APIKey)
		p.SpareKeys = slices.Clone(p.SpareKeys)
		for _, spare := range p.SpareKeys {
			r.credential(at.child("spare_keys"), spare)
		}
		if isVendor && v.KeyVariable != "" && p.BaseURL == v.BaseURL && p.APIKey == "" {
			r.add(at.child("api_key"), "is missing", r.either("set it, such as to ${"+v.KeyVariable+"}", "set it"))
		}

		p.FirstTokenTimeout = positive(r, at.child("first_token_timeout"), p.FirstTokenTimeout, 3*time.Minute)
		p.IdleTimeout = positive(r, at.child("idle_timeout"), p.IdleTimeout, time.Minute)
		p.TotalTimeout = positive(r, at.child("total_timeout"), p.TotalTimeout, max(30*time.Minute, 2*p.FirstTokenTimeout))
		return p
	})
}

// NoModelRemedy is what to do about an agent whose model is empty.
const NoModelRemedy = "export ANTHROPIC_API_KEY or OPENAI_API_KEY, or run `holdfast init`"

// resolveAgents needs c's state directory, providers and models resolved.
func resolveAgents(c Config, r *report) map[string]Agent {
	if len(c.Agents) == 0 {
		c.Agents = map[string]Agent{mainAgent: {}}
	}
	providers, model := indexOf(c.Providers), defaultModel(c.Providers)
	aroundState, aroundFile := enclosureOf(c.StateDir), enclosureOf(cmp.Or(c.File, r.sought))
	// A gateway that is not set up yet starts, so that its Control UI can say how. One with channels would fail their messages.
	bare := !r.hosted && len(c.Providers)+len(c.Channels) == 0

	return resolveEach(r, "agents", c.Agents, func(at key, id string, a Agent) Agent {
		if a.Model != "" || !bare {
			a.Model = resolveModel(r, at.child("model"), c.unalias(cmp.Or(a.Model, model)), providers)
		}
		a.Fallbacks, a.SkillDirs = slices.Clone(a.Fallbacks), slices.Clone(a.SkillDirs)
		for i, fallback := range a.Fallbacks {
			a.Fallbacks[i] = resolveModel(r, at.child("fallbacks"), c.unalias(fallback), providers)
		}
		for i, dir := range a.SkillDirs {
			// Members and the sandbox can read these, whatever the agent's access.
			if a.SkillDirs[i] = r.path(at.child("skill_dirs"), dir); aroundState.includes(a.SkillDirs[i]) || aroundFile.includes(a.SkillDirs[i]) {
				r.add(at.child("skill_dirs"), "contains state_dir or the config file, which the agent could then read", "name the folder that holds only skills")
			}
		}
		a.Access = oneOf(r, at.child("access"), cmp.Or(a.Access, AccessWorkspace), AccessReadOnly, AccessWorkspace, AccessFull)
		a.CodeMode = oneOf(r, at.child("code_mode"), cmp.Or(a.CodeMode, CodeOn), CodeOn, CodeOnly, CodeOff)
		a.Queue = oneOf(r, at.child("queue"), cmp.Or(a.Queue, QueueSteer), QueueSteer, QueueFollowup, QueueCollect, QueueInterrupt)

		if a.Workspace == "" {
			a.Workspace = c.Folder("workspaces", id)
		} else {
			a.Workspace = r.path(at.child("workspace"), a.Workspace)
		}

		switch {
		case a.Access == AccessFull:
		case aroundState.includes(a.Workspace):
			r.add(at.child("workspace"), "contains state_dir, so the agent could read the token and every chat", "choose another folder")
		case aroundFile.includes(a.Workspace):
			r.add(at.child("workspace"), "contains the config file, so the agent could read its keys or raise its own access",
				"choose another folder, or move the file")
		}
		return a
	})
}

func resolveModel(r *report, at key, model string, providers index) string {
	provider, name := Agent{Model: model}.SplitModel()
	id, defined := providers.find(provider)
	v, isVendor := VendorByID(id)

	example := "openai"
	if len(providers.ids) > 0 && !slices.Contains(providers.ids, example) {
		example = providers.ids[0]
	}

	switch {
	case r.hosted && !defined && (provider != "" && name != "" || model == ""):
		r.add(at, "names no model of a provider that the tenant has", "write provider/name, for one under providers or one that the operator has granted")
	case model == "" && len(providers.ids) == 0:
		r.add(at, "no model is set", NoModelRemedy)
	case model == "":
		variable := variablePrefix + variableName(strings.Join(at, "_"))
		r.add(at, "no model is set", fmt.Sprintf("set this key or %s to %s/<model name>, or run `holdfast init`", variable, example))
	case provider == "" || name == "":
		r.add(at, "is not in the form provider/name", "write "+example+"/<model name>")
	case defined:
	case isVendor && v.KeyVariable != "":
		r.add(at, fmt.Sprintf("provider %q has no key", id), "export "+v.KeyVariable+", or define it under providers")
	case len(providers.ids) == 0:
		r.add(at, "names a provider that is not defined", "add it under providers, with a base_url")
	default:
		r.add(at, "names a provider that is not defined", suggest(id, providers.ids))
	}
	return id + "/" + name
}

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

func resolveHooks(c Config, r *report) map[string]Hook {
	return resolveEach(r, "hooks", c.Hooks, func(at key, _ string, h Hook) Hook {
		if h.Event == "" {
			r.add(at.child("event"), "is missing", fmt.Sprintf("write %s or %s", BeforeAgentReply, ReplyPayloadSending))
		}
		h.Event = oneOf(r, at.child("event"), h.Event, BeforeAgentReply, ReplyPayloadSending)

		if strings.TrimSpace(h.Command) == "" {
			r.add(at.child("command"), "is missing", "write a line for sh, such as ./hook.sh")
		}
		h.Timeout = positive(r, at.child("timeout"), h.Timeout, 15*time.Second)
		return h
	})
}
