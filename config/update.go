package config

import (
	"encoding/hex"
	"errors"
	"path/filepath"
	"strings"
	"time"
)

// Update is where `/update` takes a new release from.
type Update struct {
	// The path or URL that `/update` installs. It cannot be in a confined agent's workspace.
	From string `mapstructure:"from" holds:"place"`
	// Its checksum, or the path or https URL of a list that has it. A URL needs one.
	SHA256 string `mapstructure:"sha256" holds:"place"`
	// How long a new build has to prove healthy.
	Timeout time.Duration `mapstructure:"timeout"`
}

// isPath reports whether a place is neither a URL nor a checksum.
func isPath(place string) bool {
	_, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(place), "sha256:"))
	return err != nil && !strings.Contains(place, "://")
}

func (u Update) resolve(c Config, r *report) Update {
	at := key{"update"}
	u.From, u.SHA256 = r.place(at.child("from"), u.From, c), r.place(at.child("sha256"), u.SHA256, c)
	if strings.Contains(u.From, "://") && u.SHA256 == "" {
		r.add(at.child("from"), "is a URL, which needs its checksum", "set update.sha256 to that, or to the https address of the release's checksums.txt")
	}
	u.Timeout = positive(r, at.child("timeout"), u.Timeout, time.Minute)
	return u
}

// place refuses a path that a confined agent can write to: an update runs what is there, unconfined.
func (r *report) place(at key, place string, c Config) string {
	if strings.Contains(place, "://") {
		return r.url(at, place)
	}
	if !isPath(place) {
		return place
	}
	place = r.path(at, place)
	around := enclosureOf(place)
	writable := around.includes(filepath.Join(c.StateDir, "members")) || around.includes(filepath.Dir(c.TenantDir("any")))
	for _, a := range c.Agents {
		writable = writable || a.Access == AccessWorkspace && around.includes(a.Workspace)
	}
	if writable {
		r.add(at, "is in a workspace, where an agent could put a program of its own", "keep releases elsewhere")
	}
	return place
}

// ErrRolling refuses to update a cluster.
var ErrRolling = errors.New("a cluster is not updated from within; install the new build on each node in turn, and restart that node once the last is ready")
