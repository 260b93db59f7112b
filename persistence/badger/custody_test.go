package badger

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAMigrationIsInCustodyAndOnlyWhileItRuns(t *testing.T) {
	dir, taken, held := sampleDir(t), 0, false
	custody := WithCustody(func(string) (func(), error) {
		taken, held = taken+1, true
		return func() { held = false }, nil
	})
	step := func(entry write) ([]write, error) {
		require.True(t, held)
		return appending("+2")(entry)
	}

	for range 2 {
		s, err := Open(dir, quietLog(), custody, func(s *Store) { s.migrations = []migration{step} })
		require.NoError(t, err)
		require.False(t, held)
		require.NoError(t, s.Close())
	}
	require.Equal(t, 1, taken)
}
