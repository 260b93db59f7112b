package stores

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

var errKilled = errors.New("killed")

// site is a state directory, and a database in memory.
type site struct {
	t        *testing.T
	dir      string
	database *memory.Store
	// wrap, if set, stands between a move and the database.
	wrap func(*memory.Store) persistence.Store
}

func newSite(t *testing.T) *site { return &site{t: t, dir: t.TempDir(), database: memory.New()} }

func quiet() logrus.FieldLogger {
	log := logrus.New()
	log.SetOutput(io.Discard)
	return log
}

func (s *site) config(engine Engine) config.Config {
	if engine == Badger {
		return config.Config{StateDir: s.dir}
	}
	return config.Config{StateDir: s.dir, Store: config.Store{URL: "postgres://memory"}}
}

// boot opens a store as a gateway does.
func (s *site) boot(engine Engine) (persistence.Store, error) {
	return Open(s.t.Context(), s.config(engine), func() (persistence.Store, error) {
		if engine == Badger {
			return badger.Open(s.dir, quiet())
		}
		s.database = s.database.Reopen()
		return s.database, nil
	})
}

func (s *site) fill(engine Engine, entries []persistence.Owned) {
	store, err := s.boot(engine)
	require.NoError(s.t, err)
	require.NoError(s.t, LoadAll(s.t.Context(), store, dumpOf(entries)))
	require.NoError(s.t, store.Close())
}

// holds requires a gateway to find just these entries.
func (s *site) holds(engine Engine, want []persistence.Owned) {
	s.t.Helper()
	store, err := s.boot(engine)
	require.NoError(s.t, err)
	defer store.Close()

	var found []persistence.Owned
	for owned, err := range persistence.DumpAll(s.t.Context(), store) {
		require.NoError(s.t, err)
		found = append(found, owned)
	}
	require.Equal(s.t, describe(want), describe(found))
}

func (s *site) move(to Engine) (Moved, error) {
	return Move{Config: s.config(Postgres), Log: quiet(), Own: func(context.Context, string) (persistence.Store, error) {
		if s.database = s.database.Reopen(); s.wrap != nil {
			return s.wrap(s.database), nil
		}
		return s.database, nil
	}}.To(s.t.Context(), to)
}

func dumpOf(entries []persistence.Owned) iter.Seq2[persistence.Owned, error] {
	return func(yield func(persistence.Owned, error) bool) {
		_ = slices.ContainsFunc(entries, func(o persistence.Owned) bool { return !yield(o, nil) })
	}
}

// describe keeps the order of each inbox, and no other.
func describe(entries []persistence.Owned) (lines []string) {
	places := map[persistence.Address]int{}
	for _, o := range entries {
		if o.Sort == persistence.ItemEntry {
			places[o.Actor(o.Tenant)]++
		}
		lines = append(lines, fmt.Sprintf("%s %s %q %s/%s #%d %q %d %t %d", o.Tenant, o.Sort, o.Key, o.Kind, o.Name,
			map[bool]int{true: places[o.Actor(o.Tenant)]}[o.Sort == persistence.ItemEntry], o.Value, o.Expires.Unix(), o.Agenda.Busy, o.Agenda.Wake.Unix()))
	}
	slices.Sort(lines)
	return lines
}

// sample has every sort of entry, for two tenants.
func sample() (all []persistence.Owned) {
	soon := time.Now().Add(time.Hour).Truncate(time.Second)
	for _, tenant := range []persistence.Tenant{persistence.DefaultTenant, "客户"} {
		for _, entry := range []persistence.Entry{
			{Sort: persistence.RecordEntry, Key: persistence.SnapshotKey("channel", "telegram"), Value: []byte(`{"cursor":7}`)},
			{Sort: persistence.RecordEntry, Key: persistence.NewKey("seen", "7"), Value: []byte("1"), Expires: soon},
			{Sort: persistence.RecordEntry, Key: persistence.NewKey("entry", "1"), Value: []byte(strings.Repeat("长", 50)), Expires: soon.AddDate(0, 1, 0)},
			{Sort: persistence.BlobEntry, Value: []byte("a picture of " + tenant)},
			{Sort: persistence.AgendaEntry, Kind: "session", Name: "a", Agenda: persistence.Agenda{Busy: true}},
			{Sort: persistence.AgendaEntry, Kind: "cron", Name: "b", Agenda: persistence.Agenda{Wake: soon}},
			{Sort: persistence.ItemEntry, Kind: "session", Name: "a", Value: []byte("second")},
			{Sort: persistence.ItemEntry, Kind: "session", Name: "a", Value: []byte("first")},
		} {
			all = append(all, persistence.Owned{Tenant: tenant, Entry: entry})
		}
	}
	return all
}

// mortal is a database whose user dies at some step: before a write, after it, or between the entries of a dump.
type mortal struct {
	*memory.Store
	steps int
}

func (m *mortal) step() error {
	if m.steps--; m.steps < 0 {
		return errKilled
	}
	return nil
}

func (m *mortal) write(do func() error) error {
	if err := m.step(); err != nil {
		return err
	}
	return errors.Join(do(), m.step())
}

func (m *mortal) Load(ctx context.Context, tenant persistence.Tenant, entries iter.Seq2[persistence.Entry, error]) error {
	return m.write(func() error { return m.Store.Load(ctx, tenant, entries) })
}

func (m *mortal) Erase(ctx context.Context, tenant persistence.Tenant) error {
	return m.write(func() error { return m.Store.Erase(ctx, tenant) })
}

func (m *mortal) DumpAll(ctx context.Context) iter.Seq2[persistence.Owned, error] {
	return func(yield func(persistence.Owned, error) bool) {
		for owned, err := range m.Store.DumpAll(ctx) {
			if owned.Sort == persistence.BlobEntry && m.step() != nil {
				yield(persistence.Owned{}, errKilled)
				return
			}
			if !yield(owned, err) {
				return
			}
		}
	}
}
