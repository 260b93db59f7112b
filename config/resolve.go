package config

import "slices"

const listenDefault = "127.0.0.1:18800"

// Known is what the program has been built with. A provider's api and a
// channel's type must be among them.
type Known struct {
	APIs         []string
	ChannelTypes []string
}

// Resolve returns a copy of c with defaults in place of zero values, ids in
// lower case and paths absolute, or an [*Error] with all that is wrong.
// Resolving the result again changes nothing.
//
// It does not read the environment, so StateDir has no default and ~ no meaning.
func (c Config) Resolve(known Known) (Config, error) {
	return c.resolve(known, newReport())
}

func (c Config) resolve(known Known, r *report) (Config, error) {
	c.StateDir = r.path(key{"state_dir"}, c.StateDir)
	c.Listen = r.listen(c.Listen)
	c.Timezone = r.zone(c.Timezone)
	r.token(c.Auth.Token)
	c.Log = c.Log.resolve(r)

	c.Providers = resolveProviders(c, known, r)
	c.Models = resolveModels(c, r)
	c.Agents = resolveAgents(c, r)
	c.checkNesting(r)
	c.Channels = resolveChannels(c, known, r)
	c.Hooks = resolveHooks(c, r)
	c.Skills = resolveSkills(c, r)
	c.MCP = resolveMCP(c, r)
	c.Sandbox = c.Sandbox.resolve(r)
	c.Web = c.Web.resolve(r)
	c.Media = c.Media.resolve(c, r)
	c.Limits = c.Limits.resolve(r)
	c.ACP = resolveACP(c, r)
	c.checkPrices(r)
	c.Recovery = c.Recovery.resolve(r)
	c.Retention.check(r)
	c.Update = c.Update.resolve(c, r)
	c.ToolEnv = slices.Clone(c.ToolEnv)
	if c.Tenancy == nil { // A tenant's cluster is the operator's, and resolved.
		c.checkStore(r)
		c.Cluster = resolveCluster(c, r)
		c.checkKeyFiles(r)
	}

	if err := r.err(); err != nil {
		return Config{}, err
	}
	return c, nil
}
