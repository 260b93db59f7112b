package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func TestATurnOfABootThatWasNeverRecordedStillGrowsOld(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(hang)
		w.disk.commit.set(func(c *persistence.Commit) fate {
			if c.Actor.Kind == guardian.KindName {
				return failBefore
			}
			return applied
		})
		w.start()
		w.pass(time.Second) // The API waits a while for the record.
		w.send("desk", "job-a")
		w.kill()
		w.disk.commit.clear()
		w.model.script.clear()

		w.pass(3 * time.Hour)
		w.start()
		require.Equal(w, []agent.TurnStatus{agent.TurnExpired}, w.endings("desk"))
	})
}
