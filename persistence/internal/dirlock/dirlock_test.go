package dirlock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"
)

func take(t *testing.T, dir string) *Lock {
	lock, err := Take(dir, logrus.New())
	require.NoError(t, err)
	return lock
}

func TestALockThatIsAboutToEndIsWaitedFor(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		lingering := take(t, dir)
		time.AfterFunc(patience/2, func() { _ = lingering.dir.Close() })
		require.NoError(t, take(t, dir).Release())
	})
}

func TestOnlyLocksThatExcludeEachOtherHaveOneIdentity(t *testing.T) {
	dir := t.TempDir()
	first, other := take(t, dir), take(t, t.TempDir())
	identity := first.Identity()
	require.NotEqual(t, identity, other.Identity())
	require.NoError(t, first.Release())
	require.NoError(t, other.Release())

	second := take(t, dir)
	require.Equal(t, identity, second.Identity())
	require.NoError(t, second.Release())
}
