package channels

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
)

func TestAChannelReconnectsOnceAndOnlyAfterItsSendHasEnded(t *testing.T) {
	scenario(t, func(w *world) {
		w.on(func(context.Context, string) delivery.Outcome {
			time.Sleep(5 * time.Second)
			return delivery.Outcome{Status: delivery.Sent}
		})
		w.start()
		w.reply("slow")
		pass(time.Second)
		first := w.inbox.Load()

		w.hosts.Reconnect()
		pass(3 * time.Second)
		require.Same(t, first, w.inbox.Load())
		pass(2 * time.Second)
		second := w.inbox.Load()
		require.NotSame(t, first, second)

		pass(time.Minute)
		require.Same(t, second, w.inbox.Load())
		require.Equal(t, []string{"slow"}, w.shows())
	})
}
