package config

import (
	"slices"
	"strings"
)

// Skill is the operator's say on the skill that has this entry's id for its name.
type Skill struct {
	// `false` turns it off.
	// Default: `true`
	Enabled *bool `mapstructure:"enabled"`
	// Variables that its commands get in an owner's turn: `NAME` for the gateway's own, or `NAME=${OTHER}`.
	Secrets []string `mapstructure:"secrets" holds:"grants"` // Once loaded, a bare NAME is one that was not set.
}

func resolveSkills(c Config, r *report) map[string]Skill {
	return resolveEach(r, "skills", c.Skills, func(at key, _ string, s Skill) Skill {
		s.Secrets = slices.Clone(s.Secrets)
		for _, grant := range s.Secrets {
			if name, _, _ := strings.Cut(grant, "="); !isVariableName(name) {
				r.add(at.child("secrets"), "an item does not start with a variable's name", "write NAME, or NAME=${OTHER}")
			}
		}
		return s
	})
}
