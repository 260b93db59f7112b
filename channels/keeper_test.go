package channels

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
)

func (w *world) keeper() Keeper { return (*w.inbox.Load()).(Keeper) }

func TestAKeptFileOutlastsARestart(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		id, err := w.keeper().Keep(w.Context(), Inbound{SenderID: "ann"}, []byte("minutes"))
		require.NoError(w, err)

		w.start()
		data, err := w.keeper().Kept(w.Context(), id)
		require.NoError(w, err)
		require.Equal(w, "minutes", string(data))
	})
}

func TestFilesThatStartNoTurnStayOffTheDisk(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		for _, message := range []Inbound{{SenderID: "stranger"}, {SenderID: "ann", Group: true}, {SenderID: "bo", Group: true, Addressed: true}} {
			id, err := w.keeper().Keep(w.Context(), message, []byte("minutes"))
			require.NoError(w, err)
			_, err = w.keeper().Kept(w.Context(), id)
			require.ErrorIs(w, err, persistence.ErrNoBlob)
		}
	})
}
