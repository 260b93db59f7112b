package openclaw

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// KnownSecrets returns those that the installation holds, carried or not. An agent with a shell
// could read each, and so leave it in a transcript.
func (s *Source) KnownSecrets() []string {
	secrets := slices.Collect(maps.Values(s.State.secrets))
	profiles := slices.Clone(s.State.Profiles)
	for _, a := range s.Agents {
		profiles = append(profiles, a.Profiles...)
	}
	for _, p := range profiles {
		secrets = append(secrets, p.Key, p.Token, p.Access, p.Refresh)
	}

	secretName := regexp.MustCompile(`(?i)(api_?key|_key|token|secret|password)$`)
	for name, value := range s.variables {
		if secretName.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	return append(secrets, s.Config.textsUnder(secretName)...)
}

// textsUnder returns the values whose keys match, without counting them as read.
func (s *Setting) textsUnder(key *regexp.Regexp) (texts []string) {
	if s.kind == scalar && key.MatchString(s.Path) && !strings.Contains(s.text, "${") {
		return []string{s.text}
	}
	for _, child := range s.children() {
		texts = append(texts, child.textsUnder(key)...)
	}
	return texts
}
