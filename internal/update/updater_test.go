package update

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/doctor"
	"github.com/holdfast-gateway/holdfast/internal/race"
)

type story struct {
	given              func(*world)
	outcome            Outcome
	obstacle           Obstacle
	installed, running string
	repairs            int
}

func stories() map[string]story {
	return map[string]story{
		"a good build":             {func(*world) {}, Updated, "", "new", "new", 0},
		"one that migrates":        {func(w *world) { w.migrates = true }, Updated, "", "new", "new", 0},
		"no gateway runs":          {func(w *world) { w.running = "" }, Installed, "", "new", "", 0},
		"a failed canary":          {func(w *world) { w.failsCanary = true }, CanaryFailed, "", "old", "old", 0},
		"a crash at boot":          {func(w *world) { w.crashes = true }, RolledBack, "", "old", "old", 0},
		"a channel stays down":     {func(w *world) { w.deaf = true }, RolledBack, "", "old", "old", 0},
		"a crash after migrating":  {func(w *world) { w.crashes, w.migrates = true, true }, Stopped, Migrated, "new", "", 1},
		"the repair helps":         {func(w *world) { w.deaf, w.migrates, w.curable = true, true, true }, Repaired, Migrated, "new", "new", 1},
		"the format is unreadable": {func(w *world) { w.deaf, w.hidesFormat = true, true }, Stopped, Unverified, "new", "", 1},
		"the old build fails too":  {func(w *world) { w.deaf, w.oldIsDeaf = true, true }, Stopped, RollbackFailed, "old", "", 1},
		"the repair helps the old": {func(w *world) { w.deaf, w.oldIsDeaf, w.curable = true, true, true }, RolledBack, RollbackFailed, "old", "old", 1},
	}
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(t)) })
}

func TestAnUpdateEndsAsItsBuildDeserves(t *testing.T) {
	for name, s := range stories() {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				s.given(w)

				end := w.update()

				require.Equal(t, s.outcome, end.Outcome, end.Summary())
				require.Equal(t, s.obstacle, end.Obstacle)
				require.Equal(t, []string{s.installed, s.running}, []string{w.installed(), w.running})
				require.Equal(t, s.repairs, w.repairs)
				require.Equal(t, s.outcome == Stopped, end.Backup == "the vault")
				require.NoFileExists(t, w.plan.Folder.candidate(w.plan.ID))
				info, err := os.Stat(w.plan.Site.Program)
				require.NoError(t, err)
				require.EqualValues(t, 0o750, info.Mode().Perm())
			})
		})
	}
}

func TestAnUpdaterKilledAtAnyMomentIsMendedThoughThatIsKilledToo(t *testing.T) {
	race.SkipBulk(t)
	for name, s := range stories() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for fuse, killed := 1, true; killed; fuse++ {
				for _, gatewayToo := range []bool{false, true} {
					inWorld(t, func(t *testing.T, w *world) {
						s.given(w)
						if killed = w.killed(fuse, w.update); killed {
							requireMended(t, w, s, gatewayToo)
						}
					})
				}
			}
		})
	}
}

func requireMended(t *testing.T, w *world, s story, gatewayToo bool) {
	left, err := w.plan.Folder.Unfinished()
	require.NoError(t, err)
	require.True(t, left.Interrupted())
	if left.Phase == Preparing || left.Phase == Canary {
		require.Equal(t, Abandoned, w.mend().Outcome)
		require.Equal(t, "old", w.installed())
		require.Equal(t, 1, w.boots)
		return
	}

	if gatewayToo {
		w.running = ""
	}
	for fuse := 1; w.killed(fuse, w.mend); fuse++ {
		require.Less(t, fuse, 50, "the mending makes no progress")
	}
	end := w.mend()
	require.True(t, end.Mended)
	require.LessOrEqual(t, w.repairs, s.repairs)
	if w.curable && w.repairs == 0 { // The kill has cost it its one repair.
		s.outcome, s.running = Stopped, ""
	}
	require.Equal(t, s.outcome, end.Outcome, "killed in %s: %s", left.Phase, end.Summary())
	require.Equal(t, []string{s.installed, s.running}, []string{w.installed(), w.running})
}

// leave stores the record that an updater killed in a phase would.
func (w *world) leave(phase Phase) {
	require.NoError(w.t, w.plan.Folder.save(Record{
		ID: w.plan.ID, Phase: phase, Site: w.plan.Site, Old: w.builds["old"], New: w.builds["new"], Before: w.footprint, WasRunning: true,
	}))
}

func TestAKillInTheSwapIsSettledByTheProgramsFile(t *testing.T) {
	for file, want := range map[string]Outcome{"old": Abandoned, "new": Updated, "the operator's own": Abandoned} {
		inWorld(t, func(t *testing.T, w *world) {
			w.leave(Swapping)
			require.NoError(t, os.WriteFile(w.plan.Site.Program, []byte(file), 0o700))
			require.NoError(t, os.WriteFile(draftOf(w.plan.Site.Program), []byte("ne"), 0o700))

			require.Equal(t, want, w.mend().Outcome)

			require.Equal(t, file, w.installed())
			require.NoFileExists(t, draftOf(w.plan.Site.Program))
		})
	}
}

func TestNothingIsStoppedForTheBuildThatRunsOrWithNoWayBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		require.NoError(t, os.WriteFile(w.plan.Folder.candidate("1"), []byte("old"), 0o700))
		require.Equal(t, Current, w.update().Outcome)

		w.plan.ID = "2"
		for _, path := range []string{w.plan.Folder.candidate("2"), w.plan.Site.Program} {
			require.NoError(t, os.WriteFile(path, []byte("new"), 0o700))
		}
		require.Regexp(t, "refused.*is not the build that is running", w.update().Summary())
		require.Equal(t, 1, w.boots)
	})
}

func TestAProgramThatCannotBeReplacedIsRefusedBeforeTheCanary(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		// Unlike a folder's mode, this stops root too.
		require.NoError(t, os.MkdirAll(draftOf(w.plan.Site.Program)+"/in the way", 0o700))

		end := w.update()

		require.Equal(t, Refused, end.Outcome)
		require.Equal(t, Preparing, end.Phase)
		require.Contains(t, end.Summary(), "the right to write there")
		require.Equal(t, []string{"old", "old"}, []string{w.installed(), w.running})
	})
}

func TestAnEditedConfigIsNoLongerTheOldBuildsToRead(t *testing.T) {
	found, err := obstacle(Footprint{Format: 1, Config: "a"}, Footprint{Format: 1, Config: "b"}, nil)
	require.Equal(t, Migrated, found)
	require.ErrorContains(t, err, "config file has changed")
}

func TestOnlyOneUpdateIsUnfinishedAndDoctorEndsIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		check := Doctor(w.plan.Folder, func(Folder, Site) (Host, error) { return w, nil })
		w.leave(Canary)
		next := w.plan
		next.ID = "2"

		unlock, err := w.plan.Folder.lock(t.Context())
		require.NoError(t, err)
		_, err = Run(t.Context(), next, w, func() {})
		require.ErrorIs(t, err, ErrBusy)
		require.Equal(t, 1, doctor.Run(t.Context(), true, check).Count(doctor.OK), "one that is under way is left alone")

		require.NoError(t, unlock())
		_, err = Run(t.Context(), next, w, func() {})
		require.ErrorContains(t, err, "doctor --fix")
		require.Equal(t, 1, doctor.Run(t.Context(), false, check).Count(doctor.Failure))
		report := doctor.Run(t.Context(), true, check)
		require.Equal(t, []int{1, 0}, []int{report.Count(doctor.Fixed), report.Count(doctor.Failure)})
	})
}

func TestDowntimeRunsFromTheLastGoodProbeToTheNext(t *testing.T) {
	var start time.Time
	watch := stopwatch{last: start}
	for i, ready := range []bool{true, true, false, false, true, true, false, true} {
		watch.observe(start.Add(time.Duration(i+1)*time.Second), ready)
	}
	require.Equal(t, 5*time.Second, watch.lap())
	require.Zero(t, watch.lap())
}
