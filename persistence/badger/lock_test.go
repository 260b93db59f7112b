package badger

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALockThatIsAboutToEndIsWaitedFor(t *testing.T) {
	dir := stateDir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		lingering, err := dir.lock()
		require.NoError(t, err)
		time.AfterFunc(lockPatience/2, func() { _ = lingering.Close() })

		next, err := dir.lock()
		require.NoError(t, err)
		require.NoError(t, unlock(next))
	})
}
