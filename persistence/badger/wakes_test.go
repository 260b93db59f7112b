package badger

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// setWakes gives each of some actors a wake, a millisecond after the last one's.
// A zero time takes their wakes away.
func setWakes(t testing.TB, s *Store, actors int, first time.Time) {
	results := make(chan error, actors)
	for n := range actors {
		actor := session(strconv.Itoa(n))
		c := &persistence.Commit{Actor: actor, Epoch: load(t, s, actor.Name).Epoch, Snapshot: []byte("a job")}
		if !first.IsZero() {
			c.Agenda.Wake = first.Add(time.Duration(n) * time.Millisecond)
		}
		s.Commit(c, func(err error) { results <- err })
		s.Release(actor, c.Epoch)
	}
	for range actors {
		require.NoError(t, <-results)
	}
}

func TestSleepersStayOnTheDiskUntilTheyAreDue(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	nextYear := now.AddDate(1, 0, 0)
	s := mustOpen(t, dir)
	setWakes(t, s, 100, nextYear)

	for range 2 {
		require.Empty(t, unfinished(t, s, now))
		require.Empty(t, s.backlog.actors)
		require.NoError(t, s.Close())
		s = mustOpen(t, dir)
	}
	require.Len(t, unfinished(t, s, nextYear.Add(9*time.Millisecond)), 10)
	require.Len(t, s.backlog.actors, 10)
}

func TestABootStartsPastTheWakesThatAreOver(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	s := mustOpen(t, dir)
	setWakes(t, s, 100, now.Add(-time.Hour))
	require.Len(t, unfinished(t, s, now), 100)
	setWakes(t, s, 100, time.Time{})
	require.NoError(t, s.Close())

	s = mustOpen(t, dir)
	require.Greater(t, s.backlog.horizon, instantOf(now))
	require.Zero(t, storedKeys(s, wakeSpace, false)+storedKeys(s, alarmSpace, false))
}

func TestAWakeBelowTheFloorSurvivesAKill(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	s := mustOpen(t, dir)
	require.Empty(t, unfinished(t, s, now))
	require.NoError(t, s.Close())
	setWakes(t, mustOpen(t, dir), 1, now.Add(-time.Hour))

	killed := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.CopyFS(killed, os.DirFS(dir)))
	require.Len(t, unfinished(t, mustOpen(t, killed), now), 1)
}

func TestAMovingHorizonMissesNoCommit(t *testing.T) {
	const actors = 300
	s := mustOpen(t, t.TempDir())

	written := make(chan error, 1)
	go func() {
		var err error
		for n := range actors {
			wake := persistence.Agenda{Wake: time.Unix(int64(n), 0)}
			err = errors.Join(err, commit(s, strconv.Itoa(n), persistence.Commit{Agenda: wake}))
		}
		written <- err
	}()

	// The horizon keeps passing over the very wake that is being written.
	for found := 0; len(written) == 0; {
		found = len(unfinished(t, s, time.Unix(int64(found), 0)))
	}
	require.NoError(t, <-written)
	require.Len(t, unfinished(t, s, time.Now()), actors)
}

func heapBytes() float64 {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkSleepers should show each case to cost about what the first does.
func BenchmarkSleepers(b *testing.B) {
	const actors = 100_000
	now, none := time.Now(), time.Time{}
	nextYear, yesterday := now.AddDate(1, 0, 0), now.AddDate(0, 0, -1)

	for _, history := range []struct {
		name  string
		wakes []time.Time
	}{
		{"none", []time.Time{none}},
		{"asleep", []time.Time{nextYear}},
		{"woken", []time.Time{yesterday, none}},
		{"cancelled", []time.Time{nextYear, none}},
	} {
		b.Run(history.name, func(b *testing.B) {
			dir := b.TempDir()
			s := mustOpen(b, dir)
			for _, wake := range history.wakes {
				setWakes(b, s, actors, wake)
				unfinished(b, s, now)
			}

			boot, heap := time.Hour, 0.0
			for range 5 {
				require.NoError(b, s.Close())
				before, began := heapBytes(), time.Now()
				s = mustOpen(b, dir)
				require.Empty(b, unfinished(b, s, now))
				boot, heap = min(boot, time.Since(began)), heapBytes()-before
			}

			for due := now; b.Loop(); due = due.Add(time.Second) {
				unfinished(b, s, due)
			}
			b.ReportMetric(boot.Seconds()*1000, "boot-ms")
			b.ReportMetric(heap/(1<<20), "heap-MiB")
		})
	}
}
