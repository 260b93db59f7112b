package config

import (
	"slices"
	"strings"
)

// These loaders read the same sources as [Load], but mind only some keys, so that a verb works
// without the secrets that only the gateway's environment has.

// loadPart has resolve complete some settings, and returns only the problems that are minded.
func (s source) loadPart(env environment, resolve func(*Config, *report), minded func(at []string) bool) (Config, error) {
	r := newReport()
	c, err := gather(s, env, r)
	if err != nil {
		return Config{}, err
	}
	resolve(&c, r)

	r.problems = slices.DeleteFunc(r.problems, func(p Problem) bool { return !minded(strings.Split(p.Path, ".")) })
	if err := r.err(); err != nil {
		return Config{}, err
	}
	return c, nil
}

// LoadAgents minds only where agents work and with what: state_dir, sandbox, skills, and the
// agents without their models. The result holds just those.
func LoadAgents(path string) (Config, error) {
	env := readEnvironment()
	file, err := readSource(path, env)
	if err != nil {
		return Config{}, err
	}
	return file.loadPart(env, func(c *Config, r *report) {
		*c = Config{File: c.File, StateDir: r.path(key{"state_dir"}, c.StateDir), Agents: c.Agents, Skills: c.Skills, Sandbox: c.Sandbox, ToolEnv: env.forTools()}
		c.Agents = resolveAgents(*c, r)
		c.checkNesting(r)
		c.Skills, c.Sandbox = resolveSkills(*c, r), c.Sandbox.resolve(r)
	}, mattersToAgents)
}

// mattersToAgents is true for a key that Config lacks, which may be a misspelling of one that matters.
func mattersToAgents(at []string) bool {
	switch at[0] {
	case "state_dir", "sandbox", "skills":
		return true
	case "agents":
		return len(at) != 3 || at[2] != "model" && at[2] != "fallbacks"
	}
	return !isTopKey(at[0])
}

// LoadForUpdate minds only state_dir and update. It returns just those, the file's name and cluster.etcd.
func LoadForUpdate(path string) (Config, error) {
	env := readEnvironment()
	file, err := readSource(path, env)
	if err != nil {
		return Config{}, err
	}
	return file.loadPart(env, func(c *Config, r *report) {
		c.Agents = resolveAgents(*c, r)
		*c = Config{StateDir: c.StateDir, File: c.File, Update: c.Update.resolve(*c, r), Cluster: Cluster{Etcd: c.Cluster.Etcd}}
	}, func(at []string) bool { return at[0] == "state_dir" || strings.HasPrefix(at[0], "update") })
}

// LoadState minds only where the state is and what opens it: state_dir, store, cluster.node,
// encryption and the agents' workspaces. The other settings come as they were written, unchecked.
//
// While the file is broken a gateway runs on its last good copy, so that is read instead.
func LoadState(path string) (Config, error) {
	env := readEnvironment()

	file, err := readSource(path, env)
	if kept, found := file.lastGood(); found && kept != file && !file.looksValid(env) && (kept.looksValid(env) || !file.hasState(env)) {
		return kept.state(env)
	}
	if err != nil {
		return Config{}, err
	}
	return file.state(env)
}

func (s source) hasState(env environment) bool {
	_, err := s.state(env)
	return err == nil && !s.blank()
}

func (s source) state(env environment) (Config, error) {
	return s.loadPart(env, func(c *Config, r *report) {
		c.StateDir = r.path(key{"state_dir"}, c.StateDir)
		c.Agents, c.Recovery = resolveAgents(*c, r), c.Recovery.resolve(r)
		c.Store.check(r)
		if c.Clustered() {
			c.Cluster.Node = r.node(c.Cluster.Node)
		}
	}, mattersToState)
}

func mattersToState(at []string) bool {
	switch at[0] {
	case "state_dir", "store", "encryption":
		return true
	case "agents":
		return at[len(at)-1] == "workspace"
	}
	return slices.Equal(at, []string{"cluster", "node"})
}
