package channels

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
)

func TestAPanicInAnyCallFailsOnlyThatCallAndShowsInTheStatus(t *testing.T) {
	for method, call := range map[string]func(*world) delivery.Outcome{
		"Typing": func(w *world) delivery.Outcome { return w.accounts.Gesture(w.Context(), tenant, toAnn(), "") },
		"Send":   func(w *world) delivery.Outcome { return w.accounts.Gesture(w.Context(), tenant, toAnn(), "a notice") },
		"Preview": func(w *world) delivery.Outcome {
			return w.accounts.Preview(w.Context(), tenant, delivery.Draft{Route: toAnn()})
		},
	} {
		scenario(t, func(w *world) {
			w.start()
			w.on(func(context.Context, string) delivery.Outcome { panic("a bug") })

			require.Equal(w, delivery.Unknown, call(w).Status)
			require.Contains(w, w.accounts.Statuses(tenant)[0].Detail, "panicked in "+method)
		})
	}
}

func TestAPanicInFetchCostsTheAttachmentAndNotItsSession(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()

		require.False(w, w.failToFetch("chat", agent.Attachment{Ref: "panic"}).Temporary())
		require.Contains(w, w.accounts.Statuses(tenant)[0].Detail, "panicked in Fetch")
	})
}
