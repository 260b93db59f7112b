package config

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// agentsMax is how many agents, providers, spare keys, models or skills one tenant can define.
const agentsMax = 1000

// checkReach refuses what would reach the host.
func (t Tenant) checkReach(r *report) {
	eachValue(reflect.ValueOf(t), nil, func(at key, f field, value reflect.Value) {
		for _, text := range textsOf(value) {
			address, _ := url.Parse(text)
			switch {
			case strings.Contains(text, "${"):
				r.add(at, "a tenant cannot read the gateway's environment with ${NAME}", "write the value itself; secrets are stored encrypted")
			case f.holds == holdsSecret && text == Kept, f.holds == holdsGrants && strings.HasSuffix(text, "="+Kept):
				r.add(at, "its secret was left out of the export that the tenant came from", "apply settings that have the secret itself")
			case f.holds == holdsPath:
				r.add(at, "a tenant cannot name a path on the host", "leave it out; each agent is given a workspace")
			case f.holds == holdsGrants && !strings.Contains(text, "="):
				r.add(at, "a tenant cannot read the gateway's environment", "write NAME=value")
			case f.holds == holdsURL && address != nil && address.User != nil:
				r.add(at, "holds a user or a password, which would not be kept secret", "give it as the key or token")
			}
		}
	})
	for _, id := range slices.Sorted(maps.Keys(t.Agents)) {
		if strings.EqualFold(string(t.Agents[id].Access), string(AccessFull)) {
			r.add(key{"agents", printable(id), "access"}, "only the operator's own agents can have full access", "write workspace or read-only")
		}
	}
	if len(t.Web.AllowHosts) > 0 {
		r.add(key{"web", "allow_hosts"}, "a tenant cannot open private hosts to itself", "leave it out")
	}
	if slices.ContainsFunc(t.Grants.Hosts, isNoHost) {
		r.add(key{"grants", "hosts"}, "an item is not a host", hostRemedy)
	}
}

func (t Tenant) checkSize(r *report) {
	spareKeys := 0
	for _, p := range t.Providers {
		spareKeys += len(p.SpareKeys)
	}
	if len(t.Channels)+len(t.MCP) > t.Quotas.Connections {
		r.add(key{"channels"}, "there are more channels and MCP servers than quotas.connections", "remove some, or ask the operator to raise it")
	}
	if max(len(t.Agents), len(t.Providers), len(t.Models), len(t.Skills), spareKeys) > agentsMax {
		r.add(key{"agents"}, "there are more than 1,000 agents, providers, spare keys, models or skills", "remove some")
	}
}

// OwnURLs returns the addresses that a tenant has chosen, by the path of their key.
func (c Config) OwnURLs() map[string]string {
	urls := map[string]string{}
	eachValue(reflect.ValueOf(c), nil, func(at key, f field, value reflect.Value) {
		if f.holds == holdsURL && value.String() != "" && (at[0] != "providers" || c.Providers[at[1]].Guard != nil) {
			urls[at.String()] = value.String()
		}
	})
	return urls
}

// mcpCommandsMax bounds those of all tenants, since each is a process for as long as its tenant runs.
const mcpCommandsMax = 1000

func mcpCommands(servers map[string]MCPServer) (count int) {
	for _, server := range servers {
		if server.Command != "" {
			count++
		}
	}
	return count
}

// CheckBeside returns an [*Error] if c cannot run beside other tenants: if one of its channels is an
// account of theirs, as each would take the other's messages, or if hosted tenants would have too many MCP commands.
func (c Config) CheckBeside(others []Tenant) error {
	r := newReport()
	if commands := mcpCommands(c.MCP); commands > 0 && c.Tenancy != nil {
		for _, other := range others {
			commands += mcpCommands(other.MCP)
		}
		if commands > mcpCommandsMax {
			r.add(key{"mcp"}, "the gateway runs 1,000 MCP commands for its tenants, which is the limit", "give a url instead")
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Channels)) {
		own := c.Channels[id]
		for _, tenant := range others {
			for _, other := range tenant.Channels {
				if own.Token != "" && other.Token == own.Token && strings.TrimRight(other.APIURL, "/") == own.APIURL {
					r.add(key{"channels", id, "token"}, "is in use elsewhere on this gateway", "give each channel its own")
				}
			}
		}
	}
	return r.err()
}
