package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func TestAMessageStoredByAFailedCommitIsNotOvertaken(t *testing.T) {
	scenario(t, func(w *world) {
		w.agent(func(a *config.Agent) { a.Queue = config.QueueFollowup })
		w.start()
		w.chat.say("ann", "job-a")
		w.disk.commit.set(func(c *persistence.Commit) fate {
			if c.Actor.Kind == channels.KindName {
				return failAfter
			}
			return applied
		})
		w.chat.say("ann", "job-b")
		w.disk.commit.clear()
		w.pass(2 * time.Second)
		w.chat.say("ann", "job-c")
		w.pass(time.Minute)
		require.Equal(w, []string{"done-a", "done-b", "done-c"}, w.chat.shows("ann"))
	})
}
