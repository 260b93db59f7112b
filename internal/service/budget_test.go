package service

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADeadlineIsSharedBetweenDrainCleanUpAndMargin(t *testing.T) {
	for deadline, want := range map[time.Duration][3]Seconds{
		0:                 {300, 0, 0},
		time.Hour:         {300, 10, 5},
		330 * time.Second: {300, 10, 5},
		90 * time.Second:  {75, 10, 5},
		20 * time.Second:  {5, 10, 5},
		15 * time.Second:  {5, 6.25, 3.75},
		5 * time.Second:   {1.875, 1.875, 1.25},
	} {
		got := Deadline{Limit: deadline}.Budget(5 * time.Minute)
		require.Equal(t, want, [3]Seconds{got.Drain, got.CleanUp, got.Margin}, deadline)
	}
}

func TestTimespansAreReadAsSystemctlPrintsThem(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"infinity": 0, "5min 30s": 330 * time.Second, "1min 1.500000s": 61500 * time.Millisecond, "500ms": 500 * time.Millisecond, "1d 2h": 26 * time.Hour,
	} {
		got, err := parseTimespan(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"", "soon", "5 parsecs"} {
		_, err := parseTimespan(text)
		require.Error(t, err, text)
	}
}

func TestTheCgroupNamesTheUnitAndItsManager(t *testing.T) {
	type found struct {
		unit   string
		system bool
	}
	for cgroups, want := range map[string]found{
		"0::/system.slice/gate.service\n":                                         {"gate.service", true},
		"0::/system.slice/gate.service/payload\n":                                 {"gate.service", true},
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/gate.service": {"gate.service", false},
		"4:memory:/other.service\n1:name=systemd:/system.slice/gate.service\n":    {"gate.service", true},
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/term.scope":   {},
		"0::/user.slice/user-1000.slice/session-3.scope":                          {},
		"0::/\n": {},
	} {
		unit, system := unitIn(cgroups)
		require.Equal(t, want, found{unit, system}, cgroups)
	}
}

func TestASleepShowsOnTheWallClockAlone(t *testing.T) {
	require.Equal(t, 3*time.Hour, frozenFor(lookGap, lookGap+3*time.Hour))
	require.Equal(t, time.Minute, frozenFor(lookGap+time.Minute, lookGap+time.Minute))
	require.Zero(t, frozenFor(lookGap+time.Second, lookGap+time.Second), "a busy machine")
	require.Zero(t, frozenFor(lookGap, -time.Hour), "a clock that was set back")
}

func TestCustodyLastsUntilItsReleaseOrItsHoldersEnd(t *testing.T) {
	dir := t.TempDir()
	left := filepath.Join(dir, CustodyPrefix+"migration.1")
	require.NoError(t, os.WriteFile(left, []byte("4242"), 0o600))
	require.NoError(t, CheckCustody(dir), "nobody holds what a kill has left")

	first, err := TakeCustody(dir, "backup")
	require.NoError(t, err)
	second, err := TakeCustody(dir, "backup")
	require.NoError(t, err)
	require.NoFileExists(t, left)
	require.Len(t, InCustody(dir), 2)

	first()
	require.ErrorIs(t, CheckCustody(dir), ErrInCustody)
	write := InCustody(dir)[0]
	require.Equal(t, Write{What: "backup", PID: os.Getpid(), Since: write.Since}, write)

	second()
	require.NoError(t, CheckCustody(dir))
	require.Empty(t, custodyFiles(dir))
}
