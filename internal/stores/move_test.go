package stores

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

func TestTheStateGoesThereAndBackAndTheStoreThatItLeftIsRefused(t *testing.T) {
	t.Parallel()
	s, entries := newSite(t), sample()
	s.fill(Badger, entries)
	_, err := s.boot(Postgres)
	require.ErrorContains(t, err, "run `holdfast store migrate --to postgres`")

	there, err := s.move(Postgres)
	require.NoError(t, err)
	require.Equal(t, Counts{Tenants: 2, Records: 6, Items: 4, Agendas: 4, Blobs: 2, Bytes: there.Bytes}, there.Counts)
	s.holds(Postgres, entries)
	_, err = s.boot(Badger)
	require.ErrorContains(t, err, "`holdfast store migrate --to badger`")
	_, err = s.move(Postgres)
	require.ErrorContains(t, err, "nothing to move")

	filled := s.database
	s.database = memory.New()
	_, err = s.boot(Postgres)
	require.ErrorContains(t, err, "this one is empty; correct store.url")
	s.database = filled

	back, err := s.move(Badger)
	require.NoError(t, err)
	require.Equal(t, there.Digest, back.Digest)
	s.holds(Badger, entries)
	(&site{t: t, dir: back.SetAside}).holds(Badger, entries)
	_, err = s.boot(Postgres)
	require.ErrorIs(t, err, ErrElsewhere)
	_, err = s.move(Postgres)
	require.ErrorIs(t, err, ErrOccupied)
}

func TestAGatewayThatLostItsURLDoesNotStartEmpty(t *testing.T) {
	s := newSite(t)
	s.fill(Postgres, sample())

	_, err := s.boot(Badger)

	require.ErrorIs(t, err, ErrElsewhere)
	require.False(t, hasBadger(s.dir))
}

func TestABadgerStoreThatIsInUseIsNotReplaced(t *testing.T) {
	t.Parallel()
	s, entries := newSite(t), sample()
	require.NoError(t, LoadAll(t.Context(), s.database, dumpOf(entries[:8])))
	s.fill(Badger, entries)

	_, err := s.move(Badger)

	require.ErrorIs(t, err, ErrOccupied)
	s.holds(Badger, entries)
}

func TestANodeDoesNotStartWhileTheStateDirectoryIsLocked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	held, err := s.boot(Badger)
	require.NoError(t, err)
	defer held.Close()
	cfg := s.config(Postgres)
	cfg.Cluster = config.Cluster{Etcd: []string{"http://127.0.0.1:1"}, Node: "a"}

	_, err = Open(t.Context(), cfg, func() (persistence.Store, error) { return s.database, nil })

	require.ErrorIs(t, err, persistence.ErrLocked)
}

// Each try dies one step later than the last, in what that has left.
func TestADeathAtAnyStepLeavesOneStoreInUseAndWhole(t *testing.T) {
	for from, to := range map[Engine]Engine{Badger: Postgres, Postgres: Badger} {
		t.Run("to "+string(to), func(t *testing.T) {
			t.Parallel()
			s, entries := newSite(t), sample()
			s.fill(from, entries)

			for steps := 0; ; steps++ {
				require.Less(t, steps, 100)
				s.wrap = func(database *memory.Store) persistence.Store { return &mortal{database, steps} }
				_, err := s.move(to)
				if at, _ := readLocation(s.dir); at.In == to {
					require.Greater(t, steps, 3)
					break
				}
				require.ErrorIs(t, err, errKilled)
				_, err = s.boot(to)
				require.ErrorContains(t, err, "holdfast store migrate")
				if !race.Enabled {
					s.holds(from, entries)
				}
			}
			s.holds(to, entries)
		})
	}
}

func TestAMoveThatDiedAtItsLastStepIsFinishedAndNotRepeated(t *testing.T) {
	s, entries := newSite(t), sample()
	fill, err := BeginFill(t.Context(), s.database, "holdfast store migrate")
	require.NoError(t, err)
	require.NoError(t, LoadAll(t.Context(), s.database, dumpOf(entries)))
	require.NoError(t, fill.Assign(s.dir))

	moved, err := s.move(Postgres)

	require.NoError(t, err)
	require.EqualValues(t, 6, moved.Records)
	(&site{t: t, dir: t.TempDir(), database: s.database}).holds(Postgres, entries)
}

func TestADeathWhileBadgersFilesAreRenamedIsStartedOver(t *testing.T) {
	t.Parallel()
	s, entries := newSite(t), sample()
	s.fill(Badger, entries)
	_, err := s.move(Postgres)
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(s.dir, draftDir), 0o700))
	require.NoError(t, os.Rename(filepath.Join(s.dir, "format"), filepath.Join(s.dir, draftDir, "format")))

	_, err = s.boot(Badger)
	require.ErrorIs(t, err, ErrElsewhere)
	_, err = s.move(Badger)

	require.NoError(t, err)
	s.holds(Badger, entries)
}

// lossy drops each tenant's blobs.
type lossy struct{ *memory.Store }

func (l lossy) Load(ctx context.Context, tenant persistence.Tenant, entries iter.Seq2[persistence.Entry, error]) error {
	return l.Store.Load(ctx, tenant, func(yield func(persistence.Entry, error) bool) {
		for entry, err := range entries {
			if entry.Sort != persistence.BlobEntry && !yield(entry, err) {
				return
			}
		}
	})
}

func TestACopyThatDiffersIsNotUsed(t *testing.T) {
	t.Parallel()
	s, entries := newSite(t), sample()
	s.fill(Badger, entries)
	s.wrap = func(database *memory.Store) persistence.Store { return lossy{database} }

	_, err := s.move(Postgres)

	require.ErrorIs(t, err, errDiffers)
	_, err = s.boot(Postgres)
	require.ErrorIs(t, err, errUnfinished)
	s.holds(Badger, entries)
}

func TestTheDigestSeesEveryFieldButNotWhatHasExpired(t *testing.T) {
	now, entries := time.Now(), sample()[:8]
	digestAt := func(end time.Time, change func([]persistence.Owned) []persistence.Owned) string {
		d := newDigest(now)
		for _, owned := range change(slices.Clone(entries)) {
			d.add(owned)
		}
		return d.asOf(end).digest()
	}
	type list = []persistence.Owned
	same := func(l list) list { return l }
	withoutSeen := func(l list) list { return slices.Delete(l, 1, 2) }

	for name, change := range map[string]func(list) list{
		"a key":            func(l list) list { l[0].Key = persistence.NewKey("other"); return l },
		"a value":          func(l list) list { l[3].Value = []byte("other"); return l },
		"an expiry":        func(l list) list { l[2].Expires = l[2].Expires.Add(time.Second); return l },
		"a tenant":         func(l list) list { l[7].Tenant = "other"; return l },
		"being busy":       func(l list) list { l[5].Agenda.Busy = true; return l },
		"a wake":           func(l list) list { l[5].Agenda.Wake = now; return l },
		"an inbox's order": func(l list) list { l[6], l[7] = l[7], l[6]; return l },
		"a dedupe key":     withoutSeen,
	} {
		require.NotEqual(t, digestAt(now, same), digestAt(now, change), name)
	}
	require.Equal(t, digestAt(now, same), digestAt(now, func(l list) list { l[0], l[4] = l[4], l[0]; return l }))
	require.Equal(t, digestAt(now.Add(2*time.Hour), same), digestAt(now.Add(2*time.Hour), withoutSeen))
}
