package backup

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// site is a home folder with a config and an open state.
type site struct {
	testing.TB
	home string
	Source
	keys *keyring.Keyring
}

func newSite(t testing.TB, settings string) *site {
	s := &site{TB: t, home: t.TempDir()}
	s.write("holdfast.yaml", "state_dir: state # by the config\n"+settings)
	s.open(s.path("holdfast.yaml"))
	return s
}

func (s *site) open(configFile string) {
	var err error
	s.Config, err = config.LoadState(configFile)
	require.NoError(s, err)
	s.keys, err = keyring.Open(s.Config.StateDir, s.Config.Encryption)
	require.NoError(s, err)
	store, err := badger.Open(s.Config.StateDir, quiet(), badger.WithEncryption(s.keys, s.Config.Encryption.Store))
	require.NoError(s, err)
	s.Store = store
	s.Cleanup(func() { require.NoError(s, store.Close()) })
}

func (s *site) path(name string) string { return filepath.Join(s.home, name) }

func (s *site) write(name, text string) {
	require.NoError(s, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	require.NoError(s, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s *site) read(name string) string {
	text, err := os.ReadFile(s.path(name))
	require.NoError(s, err)
	return string(text)
}

func (s *site) commit(tenant persistence.Tenant, c persistence.Commit) {
	c.Actor = persistence.Address{Tenant: tenant, Kind: "session", Name: "main:chat:李"}
	claim, err := s.Store.Claim(s.Context(), c.Actor)
	require.NoError(s, err)
	c.Epoch = claim.Epoch
	done := make(chan error, 1)
	s.Store.Commit(&c, func(err error) { done <- err })
	require.NoError(s, <-done)
}

func (s *site) stock() {
	for _, tenant := range []persistence.Tenant{"acme", persistence.DefaultTenant, "zeta"} {
		s.commit(tenant, persistence.Commit{
			Snapshot: []byte(`"a private remark"`), Agenda: persistence.Agenda{Busy: true},
			Send: []persistence.Envelope{{Kind: "session", Name: "other", Body: []byte("1")}, {Kind: "session", Name: "other", Body: []byte("2")}},
			Put:  []persistence.Record{{Key: persistence.NewKey("big"), Value: bytes.Repeat([]byte("7"), 100_000)}},
		})
		_, err := s.Store.PutBlob(s.Context(), tenant, []byte("a photo of "+tenant))
		require.NoError(s, err)
	}
}

func (s *site) dump() (lines []string) {
	for e, err := range persistence.DumpAll(s.Context(), s.Store) {
		require.NoError(s, err)
		if e.Key != restore.Key() {
			lines = append(lines, fmt.Sprintf("%s %s %q %s %v %.40s %d", e.Tenant, e.Sort, e.Key, e.Name, e.Agenda, e.Value, len(e.Value)))
		}
	}
	return lines
}

func (s *site) save(name string, keys Keys, request Request) (Summary, error) {
	return Save(s.Context(), s.path(name), keys, nil, func(ctx context.Context, to io.Writer) error { return s.Write(ctx, to, request) })
}

// restored backs the site up, and opens what that restores to in its folder "new".
func (s *site) restored(keys Keys, request Request) (*site, Summary) {
	summary, err := s.save("backup", keys, request)
	require.NoError(s, err)
	result, err := Target{}.Restore(s.Context(), summary.File, s.path("new"), keys, nil)
	require.NoError(s, err)
	require.Equal(s, summary.Records, result.Backup.Records)

	copied := &site{TB: s.TB, home: s.path("new")}
	copied.open(result.Config)
	return copied, summary
}

func (s *site) names(folder string) (names []string) {
	entries, err := os.ReadDir(s.path(folder))
	require.NoError(s, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
