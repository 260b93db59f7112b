package service

import (
	"net/url"
	"os"
	"regexp"
	"strings"
)

// stampPrefix starts the comment in which a service's file records its spec. So that
// can be read back without the manager, and with no parser for either format.
const stampPrefix = "installed-from:"

func (s Spec) stamp() string {
	fields := url.Values{
		"name": {s.Name}, "user": {s.User}, "home": {s.Home}, "program": {s.Program},
		"config": {s.Config}, "state": {s.StateDir}, "env": s.Env,
	}
	return stampPrefix + strings.NewReplacer("%2F", "/", "--", "-%2D").Replace(fields.Encode()) + "&" // No XML comment holds two dashes.
}

// read returns nil for a file that is not ours.
func read(m manager, path string, system bool) *Service {
	text, _ := os.ReadFile(path) // One that cannot be read has no stamp.
	stamp := regexp.MustCompile(stampPrefix + `(\S+)`).FindSubmatch(text)
	if stamp == nil {
		return nil
	}
	fields, err := url.ParseQuery(string(stamp[1]))
	if err != nil || m.file(fields.Get("name")) != path {
		return nil
	}
	return &Service{Manager: m.name(), File: path, manager: m, Spec: Spec{
		Name: fields.Get("name"), System: system, User: fields.Get("user"), Home: fields.Get("home"),
		Program: fields.Get("program"), Config: fields.Get("config"), StateDir: fields.Get("state"), Env: fields["env"],
	}}
}
