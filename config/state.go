package config

import (
	"slices"
	"strings"
)

// LoadState reads the same sources as [Load], but minds only where the state is and what
// opens it: state_dir, store, cluster.node, encryption and the agents' workspaces. So no key to
// a provider or a channel need be set. The other settings come as they were written, unchecked.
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
	report := newReport()
	c, err := gather(s, env, report)
	if err != nil {
		return Config{}, err
	}
	c.StateDir = report.path(key{"state_dir"}, c.StateDir)
	c.Agents, c.Recovery = resolveAgents(c, report), c.Recovery.resolve(report)
	c.Store.check(report)
	if c.Clustered() {
		c.Cluster.Node = report.node(c.Cluster.Node)
	}

	report.problems = slices.DeleteFunc(report.problems, func(p Problem) bool {
		at := strings.Split(p.Path, ".")
		return !slices.Contains([]string{"state_dir", "store", "encryption"}, at[0]) && p.Path != "cluster.node" && (at[0] != "agents" || at[len(at)-1] != "workspace")
	})
	if err := report.err(); err != nil {
		return Config{}, err
	}
	return c, nil
}

// Text returns the bytes of the file that c was loaded from, with no variable expanded.
func (c Config) Text() string { return c.text }

// LastGoodFile returns where [Config.RememberGood] keeps its copy, or "".
func (c Config) LastGoodFile() string {
	if c.File == "" {
		return ""
	}
	return c.File + lastGoodSuffix
}
