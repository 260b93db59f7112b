package backup

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

const (
	homeVariable  = "BACKUP_TEST_HOME"
	phaseVariable = "BACKUP_TEST_PHASE"
	fileBytes     = 1 << 20
)

// TestMain is also a program that backs up and restores a site, and is killed in a phase of that.
func TestMain(m *testing.M) {
	if home := os.Getenv(homeVariable); home != "" {
		panic(runUntil(home, os.Getenv(phaseVariable)))
	}
	m.Run()
}

func runUntil(home, phase string) error {
	reach := func(now string) {
		if now == phase {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	progress := func(step string, done, _ int64) {
		if done <= fileBytes {
			reach(step + " files")
		} else if done > fileBytes+200_000 {
			reach(step + " the store")
		}
	}

	cfg, err := config.LoadState(filepath.Join(home, "holdfast.yaml"))
	if err != nil {
		return err
	}
	store, _, err := OpenStopped(context.Background(), cfg, nil)
	if err != nil {
		return err
	}
	if _, err := Save(context.Background(), filepath.Join(home, "backup"), Keys{}, progress, func(ctx context.Context, to io.Writer) error {
		reach("Starting")
		defer reach("Ending")
		return Source{Config: cfg, Store: store}.Write(ctx, to, Request{})
	}); err != nil {
		return err
	}
	_, err = Target{}.Restore(context.Background(), filepath.Join(home, "backup"), filepath.Join(home, "new"), Keys{}, progress)
	return err
}

func TestAKillInAnyPhaseLeavesNothingHalfMade(t *testing.T) {
	t.Parallel()
	phases := []string{"Starting", "Copying files", "Copying the store", "Ending", "Checking the store", "Restoring files", "Restoring the store"}
	for _, phase := range race.Either(phases, phases[len(phases)-1:]) { // The last goes through all the others.
		t.Run(phase, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "")
			s.stock()
			s.write("state/workspaces/noise", string(noise(fileBytes)))
			want := s.dump()
			require.NoError(t, s.Store.Close())

			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env = append(os.Environ(), homeVariable+"="+s.home, phaseVariable+"="+phase)
			output, err := child.CombinedOutput()
			require.ErrorContains(t, err, "killed", "%s", output)

			require.NoDirExists(t, s.path("new"))
			require.Empty(t, service.InCustody(s.Config.StateDir))
			if strings.HasPrefix(phase, "Checking") || strings.HasPrefix(phase, "Restoring") {
				_, err := Verify(t.Context(), s.path("backup"), Keys{}, nil)
				require.NoError(t, err)
				require.NoError(t, os.Remove(s.path("backup")))
			}
			require.NoFileExists(t, s.path("backup"))

			s.open(s.path("holdfast.yaml"))
			copied, _ := s.restored(Keys{}, Request{})
			require.Equal(t, want, copied.dump())
			require.Equal(t, []string{"backup", "holdfast.yaml", "new", "state"}, s.names("."), "the next run clears the draft away")
		})
	}
}
