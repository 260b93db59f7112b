// Package e2e tests the real binary, on real Badger, with real kills.
package e2e

import (
	"flag"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/holdfast-gateway/holdfast/e2e/internal/rig"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/stretchr/testify/require"
)

// build returns the binary's path, and builds it the first time.
var build func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "holdfast-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	build = sync.OnceValues(func() (string, error) { return rig.Build("..", dir, race.Enabled) })

	// These tests mostly wait, so more of them fit than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	defer closeChromium()
	m.Run()
}

func binary(t *testing.T) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}

// need skips a test whose outside program is missing. CI must have them all.
func need(t testing.TB, missing error, remedy string) {
	t.Helper()
	switch {
	case missing == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("%v; %s", missing, remedy)
	default:
		t.Skipf("%v; %s", missing, remedy)
	}
}

func needProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	need(t, err, "install it to run this test")
	return path
}
