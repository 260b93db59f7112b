package memory_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
	"github.com/holdfast-gateway/holdfast/persistence/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(*testing.T) storetest.Boot {
		store := memory.New()
		return func() persistence.Store {
			store = store.Reopen()
			return store
		}
	})
}

func TestCommitIsDoneBeforeItReturnsAndExpiresByTheGivenClock(t *testing.T) {
	now := time.Unix(1000, 0)
	store := memory.NewWithClock(func() time.Time { return now })
	ann, key := persistence.Address{Tenant: "acme", Kind: "session", Name: "ann"}, persistence.NewKey("seen")
	claim, err := store.Claim(t.Context(), ann)
	require.NoError(t, err)

	err = errors.New("not done")
	put := []persistence.Record{{Key: key, Value: []byte("yes"), Expires: now.Add(time.Minute)}}
	store.Commit(&persistence.Commit{Actor: ann, Epoch: claim.Epoch, Put: put}, func(result error) { err = result })
	require.NoError(t, err)

	for _, want := range [][]byte{[]byte("yes"), nil} {
		values, err := store.Get(t.Context(), ann.Tenant, key)
		require.NoError(t, err)
		require.Equal(t, want, values[0])
		now = now.Add(time.Minute)
	}
}

func TestReopenEndsTheEarlierBoot(t *testing.T) {
	crashed := memory.New()
	require.NoError(t, crashed.Reopen().Ready())
	require.ErrorIs(t, crashed.Ready(), persistence.ErrClosed)
}
