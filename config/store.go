package config

import (
	"net/url"
	"slices"
	"strings"
)

const databaseExample = "postgres://user:password@host:5432/database"

// Store says where the state is kept.
type Store struct {
	// A PostgreSQL database, as `postgres://user:password@host:5432/database`. It is a secret. It
	// rules out `encryption.store`. See docs/postgres.md.
	// Default: none: Badger, in `state_dir`
	URL string `mapstructure:"url" holds:"secret"`
}

// Encryption shapes how state is kept from whoever gets a copy of it.
type Encryption struct {
	// A passphrase that locks `keyring`, and with it tenants' secrets. Without one, whoever copies the
	// whole state directory can read it.
	Key string `mapstructure:"key" holds:"secret"`
	// The old passphrase, for the first start after `key` has changed. Set alone, it removes the lock.
	PreviousKey string `mapstructure:"previous_key" holds:"secret"`
	// Also encrypt the database with its keys, spill files, blobs and `backups/`.
	Store bool `mapstructure:"store"`
}

// check refuses a URL in which a part of the password would pass for the host or the database, which errors name.
func (s Store) check(r *report) {
	const escaping = "write it like " + databaseExample + ", and in the password percent-encode all but ASCII letters and digits, such as / and % as %2F and %25"

	at := key{"store", "url"}
	u, err := url.Parse(s.URL)
	switch {
	case s.URL == "":
	case !strings.HasPrefix(s.URL, "postgres://") && !strings.HasPrefix(s.URL, "postgresql://"):
		r.add(at, "does not start with postgres://", "write it like "+databaseExample)
	case err != nil, strings.Contains(u.Path, "@"), strings.Contains(s.URL, "#"), strings.Contains(strings.Split(u.RawQuery, "=")[0], "@"):
		r.add(at, "is not a valid URL", escaping)
	}
}

func (c Config) checkStore(r *report) {
	c.Store.check(r)
	if c.Store.URL != "" && c.Encryption.Store {
		r.add(key{"encryption", "store"}, "encrypts only Badger, and store.url is set",
			"remove it, and encrypt the database's disk; tenants' secrets are encrypted in either case")
	}
}

// passwords returns those in the URL, both as they are written and as they are meant.
func (s Store) passwords() []string {
	u, err := url.Parse(s.URL)
	if err != nil {
		return nil
	}
	password, _ := u.User.Password()
	found := slices.Concat([]string{password}, u.Query()["password"], u.Query()["sslpassword"])

	if _, rest, _ := strings.Cut(s.URL, "//"); password != "" {
		authority, _, _ := strings.Cut(rest, "/")
		authority, _, _ = strings.Cut(authority, "?")
		_, written, _ := strings.Cut(authority[:strings.LastIndex(authority, "@")], ":")
		found = append(found, written)
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if name, written, _ := strings.Cut(pair, "="); strings.HasSuffix(name, "password") {
			found = append(found, written)
		}
	}
	return found
}

func (s Store) keyFiles() []string {
	u, err := url.Parse(s.URL)
	if err != nil {
		return nil
	}
	return slices.Concat(u.Query()["sslkey"], u.Query()["passfile"], u.Query()["servicefile"])
}
