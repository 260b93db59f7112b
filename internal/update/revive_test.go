package update

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// superviseTogether is a supervisor that ends the updater whenever the gateway exits, and starts the gateway again.
func (w *world) superviseTogether() Record {
	for range 5 {
		w.killed(0, func() Record {
			end, err := Revive(w.t.Context(), w.plan, w, func() {
				if now, _ := w.plan.Folder.read(w.plan.ID); now.Outcome == Stopped {
					return
				}
				if w.boot(); w.running == "" {
					runtime.Goexit()
				}
			})
			require.NoError(w.t, err)
			return end
		})
		if end, _ := w.plan.Folder.read(w.plan.ID); end.Done() {
			return end
		}
	}
	w.t.Fatal("the gateway is started for ever")
	return Record{}
}

func TestAnUpdaterThatDiesWithEachGatewayStillEndsItsUpdate(t *testing.T) {
	for name, s := range map[string]story{
		"a crash at boot":         {func(*world) {}, RolledBack, "", "old", "old", 0},
		"a crash after migrating": {func(w *world) { w.migrates = true }, Stopped, Migrated, "new", "", 1},
		"the repair helps":        {func(w *world) { w.migrates, w.curable = true, true }, Repaired, Migrated, "new", "new", 1},
		"the old build dies too":  {func(w *world) { w.oldCrashes = true }, Stopped, RollbackFailed, "old", "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				s.given(w)
				require.NoError(t, place(w.plan.Site.Program, w.plan.Folder.previous()))
				require.NoError(t, place(w.plan.Folder.candidate("1"), w.plan.Site.Program))
				w.leave(Verifying)
				w.crashes = true
				w.boot()

				end := w.superviseTogether()

				require.Equal(t, s.outcome, end.Outcome, end.Summary())
				require.Equal(t, s.obstacle, end.Obstacle)
				require.Equal(t, []string{s.installed, s.running}, []string{w.installed(), w.running})
				require.Equal(t, s.repairs, w.repairs)
				require.Equal(t, s.outcome == Stopped, end.Backup == "the vault")
			})
		})
	}
}
