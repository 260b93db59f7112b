package config

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// OperatorTenant is the name of the tenant that the config file defines.
const OperatorTenant = "default"

// Tenant is the settings of a tenant that the gateway hosts. The keys mean what they do in a [Config].
type Tenant struct {
	Timezone  string               `mapstructure:"timezone"`
	Providers map[string]Provider  `mapstructure:"providers"`
	Models    map[string]Model     `mapstructure:"models"`
	Agents    map[string]Agent     `mapstructure:"agents"`
	Channels  map[string]Channel   `mapstructure:"channels"`
	Skills    map[string]Skill     `mapstructure:"skills"`
	MCP       map[string]MCPServer `mapstructure:"mcp"`
	Web       Web                  `mapstructure:"web"`
	Media     Media                `mapstructure:"media"`

	// Only the operator sets these.
	Quotas Quotas `mapstructure:"quotas"`
	Grants Grants `mapstructure:"grants"`
}

// Grants are what the operator lends a tenant.
type Grants struct {
	// Ids of the operator's providers, which are lent with their keys and prices.
	Providers []string `mapstructure:"providers"`
	// Private hosts that its URLs may name, each as `host:port`, or as `host` for all ports.
	Hosts []string `mapstructure:"hosts"`
	// Gives its owners' commands and its MCP commands the network, **private addresses included**.
	Network bool `mapstructure:"network"`
	// Tools of the program that embeds the gateway. See docs/embedding.md#tenants.
	Tools []string `mapstructure:"tools"`
}

// Tenancy is what sets a hosted tenant's [Config] apart from the operator's.
type Tenancy struct {
	Name   string
	Dir    string // holds all its files
	Quotas Quotas
	Grants Grants
	// Hidden are the operator's workspaces and skills, and the files that open its database.
	Hidden []string
}

// Guard keeps connections on the public internet, but for some hosts. A nil one lets all pass.
type Guard struct {
	Hosts []string // each as host or host:port
}

// Guard returns what the tenant's own URLs are held to.
func (c Config) Guard() *Guard {
	if c.Tenancy == nil {
		return nil
	}
	return &Guard{Hosts: c.Tenancy.Grants.Hosts}
}

// DataDir returns the folder in which the tenant's files are kept.
func (c Config) DataDir() string {
	if c.Tenancy == nil {
		return c.StateDir
	}
	return c.Tenancy.Dir
}

// Folder returns where the tenant keeps one sort of file for each agent.
func (c Config) Folder(sort, agent string) string {
	if c.Tenancy == nil {
		return filepath.Join(c.StateDir, sort, OperatorTenant, agent)
	}
	return filepath.Join(c.Tenancy.Dir, sort, agent)
}

// TenantDir returns the folder of a hosted tenant. Its name is ASCII, so no file system takes it for another's.
func (c Config) TenantDir(name string) string {
	return filepath.Join(c.StateDir, "tenants", url.PathEscape(name))
}

// TenantName returns a name in its usual form, or an [*Error] if no tenant can have it.
func TenantName(name string) (string, error) {
	name = strings.ToLower(name)
	if cause := checkID(name); cause != "" {
		return "", &Error{Problems: []Problem{{Path: "the tenant's name", Cause: cause, Remedy: idRemedy}}}
	}
	return name, nil
}

// Host returns the resolved config under which a tenant runs on a gateway that has the
// resolved config c, or an [*Error] with all that is wrong or not allowed.
func (c Config) Host(name string, t Tenant, known Known) (Config, error) {
	r := newReport()
	r.hosted = true
	t.Quotas = t.Quotas.resolve(r, t.Grants)
	if t.checkSize(r); len(r.problems) > 0 {
		return Config{}, r.err() // The other checks take longer with each entry.
	}
	t.checkReach(r)

	hosted := Config{
		StateDir: c.StateDir, File: c.File, Log: c.Log, Recovery: c.Recovery, ToolEnv: c.ToolEnv, Limits: t.Quotas.within(c.Limits),
		Timezone: cmp.Or(t.Timezone, c.Timezone), Agents: t.Agents, Skills: t.Skills, MCP: t.MCP, Web: t.Web, Media: t.Media,
		Providers: map[string]Provider{}, Models: map[string]Model{}, Channels: map[string]Channel{},
		Sandbox: Sandbox{Network: NetworkNone, MemoryMB: t.Quotas.CommandMemoryMB, Processes: min(c.Sandbox.Processes, tenantProcesses)},
		Tenancy: &Tenancy{Name: name, Dir: c.TenantDir(name), Quotas: t.Quotas, Grants: t.Grants, Hidden: c.Store.keyFiles()},
		Cluster: c.Cluster,
	}
	if t.Grants.Network {
		hosted.Sandbox.Network = NetworkOwners
	}
	for _, a := range c.Agents {
		hosted.Tenancy.Hidden = append(append(hosted.Tenancy.Hidden, a.Workspace), a.SkillDirs...)
	}
	slices.Sort(hosted.Tenancy.Hidden)
	for id, p := range t.Providers {
		p.Guard = hosted.Guard()
		hosted.Providers[id] = p
	}
	for id, ch := range t.Channels {
		ch.Guard = hosted.Guard()
		hosted.Channels[id] = ch
	}
	maps.Copy(hosted.Models, t.Models)
	c.lend(&hosted, r)
	return hosted.resolve(known, r)
}

// lend adds the providers that a tenant is granted, with the operator's word on their models.
func (c Config) lend(hosted *Config, r *report) {
	own, lendable := indexOf(hosted.Providers), indexOf(c.Providers)
	lent := map[string]bool{}
	for _, name := range hosted.Tenancy.Grants.Providers {
		id, defined := lendable.find(name)
		if _, taken := own.find(id); taken {
			r.add(key{"providers", id}, "is also a provider that the operator has granted", "choose another id")
		} else if !defined {
			r.add(key{"grants", "providers"}, "names a provider that the gateway's config lacks", "the operator can add it there, or end the grant")
		} else {
			hosted.Providers[id], lent[id] = c.Providers[id], true
		}
	}
	providers, models := indexOf(hosted.Providers), indexOf(hosted.Models)
	isLent := func(m Model) bool {
		provider, _ := Agent{Model: m.Model}.SplitModel()
		provider, _ = providers.find(provider)
		return lent[provider]
	}
	for _, id := range slices.Sorted(maps.Keys(hosted.Models)) {
		if isLent(hosted.Models[id]) {
			r.add(key{"models", id}, "describes a model of a granted provider, whose prices are the operator's", "remove it")
		}
	}
	for id, m := range c.Models {
		if _, taken := models.find(id); isLent(m) && taken {
			r.add(key{"models", id}, "is also a model that the operator has granted", "choose another id")
		} else if isLent(m) {
			hosted.Models[id] = m
		}
	}
}
