package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
)

// A lane that spun would stop the fake clock, and the gateway would never exit.
func TestALaneWhoseWaitEndsWhileADrainIsCutShortStaysQuiet(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(on("done-a", answering(delivery.Outcome{Status: delivery.Wait, After: 2 * time.Second})))
		w.start()
		w.chat.say("ann", "job-a")
		w.chat.before.set(on("done-b", neverAnswering))
		w.chat.say("bob", "job-b")
		w.pass(1500 * time.Millisecond)

		w.terminate()
		w.process.hurry()
		w.pass(2 * time.Second)
		require.True(w, w.exited())
		require.Empty(w, w.chat.shows("ann"))

		w.crashAndRestart()
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
	})
}
