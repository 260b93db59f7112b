package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/update"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

func TestAnUpdateUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	const people = 3
	in := installed(t)
	next := harmless.in(t, binary(t))
	sum, err := update.SumOf(next)
	require.NoError(t, err)
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(next))))
	defer server.Close()
	var (
		load   sync.WaitGroup
		done   = make(chan struct{})
		said   [people][]string
		faults [people]error
	)

	_, end := in.beginUpdate("--from", server.URL+"/"+filepath.Base(next), "--sha256", sum)
	in.reaches(update.Canary)
	for i := range people {
		load.Go(func() { said[i], faults[i] = in.chatAndCall(int64(i+1), done) })
	}
	// A backup that begins meanwhile holds the restart off, and fails nothing.
	endBackup, err := service.TakeCustody(in.folder.StateDir, "backup")
	require.NoError(t, err)
	in.reaches(update.Restarting)
	_, _ = in.Command(in.ctx, "version").Output() // It takes longer than the updater needs to ask.
	endBackup()
	in.reaches(update.Verifying)
	close(done)
	load.Wait()
	record, status := end()

	require.Equal(t, update.Updated, record.Outcome, record.Summary())
	require.Zero(t, status)
	require.Positive(t, record.Downtime)
	t.Logf("downtime: %.3f s", record.Downtime)
	for i := range people {
		require.NoError(t, faults[i])
		require.Equal(t, said[i], in.answers(int64(i+1)))
		require.Zero(t, in.count(int64(i+1), "restart")+in.count(int64(i+1), "/resend"))
	}
	in.runs(next)
	require.Equal(t, in.PID(), in.status().PID)
	require.Regexp(t, `(?s)^Updated from.*canary +ok.*verify +ok.*12 healthy probes.*updated`, in.verb("update", "status"))
}

func TestNothingIsStoppedForABadCandidateAFailedCanaryOrTheSameBuild(t *testing.T) {
	in := installed(t)
	whole, err := os.ReadFile(binary(t))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(in.Path("half"), whole[:len(whole)/2], 0o600))

	require.Contains(t, in.failingVerb("update", "--from", "half"), "not a Holdfast binary")
	endBackup, err := service.TakeCustody(in.folder.StateDir, "backup")
	require.NoError(t, err)
	require.Contains(t, in.failingVerb("update", "--from", binary(t)), "backup by pid")
	endBackup()
	in.update(update.Current, 0, "--from", binary(t))
	record := in.update(update.CanaryFailed, 1, "--from", fussy.in(t, binary(t)))

	require.Contains(t, record.Summary(), "allow_from")
	require.NotContains(t, in.Log(), "draining")
	in.runs(binary(t))
}

func TestABuildWhoseChannelStaysDownIsRolledBackAndTheChatThatAskedIsTold(t *testing.T) {
	in := install(t)
	in.Env = []string{"HOLDFAST_UPDATE_FROM=" + deaf.in(t, binary(t)), "HOLDFAST_UPDATE_TIMEOUT=1ms"}
	// The canary must get past these too, which are only among the config's kept variables.
	kept := "HOLDFAST_ENCRYPTION_STORE=true\nHOLDFAST_ENCRYPTION_KEY='correct horse battery'\n"
	require.NoError(t, os.WriteFile(in.Path("holdfast.yaml.env"), []byte(kept), 0o600))
	in.start()
	require.NoError(t, os.WriteFile(in.Path("acme.yaml"), []byte("agents: {main: {model: scripted/model}}\ngrants: {providers: [scripted]}"), 0o600))
	in.verb("tenants", "apply", "acme", "acme.yaml")

	in.Telegram.Say(alice, "/update")
	in.hears(alice, "was rolled back")

	require.Empty(t, in.Model.Requests())
	in.runs(binary(t))
	require.Equal(t, in.PID(), in.status().PID)
	require.Equal(t, []int{1, 1}, []int{in.count(alice, "I am updating"), in.count(alice, "was rolled back")})
}

func TestABuildThatDiesIsRolledBackWithTheGatewaysEnvironment(t *testing.T) {
	in := installed(t)

	_, end := in.beginUpdate("--from", deaf.in(t, binary(t)))
	in.reaches(update.Verifying)
	in.kill()
	record, status := end()

	require.Equal(t, update.RolledBack, record.Outcome, record.Summary())
	require.Equal(t, 1, status)
	in.runs(binary(t))
}

func TestThereIsNoRollbackAfterAMigrationAndItsBackupIsNamed(t *testing.T) {
	race.SkipBulk(t)
	candidate := deaf.in(t, migrating(t)) // before the installation's patience begins to run
	in := installed(t)
	in.Telegram.Say(alice, "remember me")
	in.hears(alice, echoPrefix+"remember me")
	before, err := badger.Format(in.folder.StateDir)
	require.NoError(t, err)

	record := in.update(update.Stopped, 79, "--from", candidate, "--timeout", "1ms")

	require.Equal(t, update.Migrated, record.Obstacle)
	require.True(t, record.RepairSpent)
	require.EqualError(t, in.Wait(in.ctx), "exit status 79")
	require.Equal(t, badger.MigrationBackup(in.folder.StateDir, before), record.Backup)

	require.NoFileExists(t, in.Path("state", "updates", "copy", "token"), "putting that copy back would change the operator's token")

	// The way back, as the runbook has it.
	back := exec.Command("/bin/sh", "-ec", `cp updates/previous "$0.old"; mv "$0.old" "$0"
		mkdir failed; mv format db* spill* blobs* failed/; cp -a "$1"/. .`, in.program, record.Backup)
	back.Dir = in.folder.StateDir
	output, err := back.CombinedOutput()
	require.NoError(t, err, "%s", output)
	in.start()
	in.runs(binary(t))
	require.True(t, in.modelRemembers("remember me"))
}

func TestWithNoGatewayRunningTheProgramIsReplacedAndNoneIsStarted(t *testing.T) {
	in := installed(t)
	in.stop()
	in.Env = []string{"ONLY_FOR_SERVE=sk-0123456789abcdef"}
	next := harmless.in(t, binary(t))
	require.NoError(t, os.Link(next, in.Path("workspace", "holdfast")))
	require.NoError(t, exec.Command("tar", "-C", in.Path("workspace"), "-I", "gzip -1", "-cf", in.Path("release.tar.gz"), "holdfast").Run())

	in.update(update.Installed, 0, "--from", "release.tar.gz")

	require.False(t, in.Ready(in.ctx))
	in.start()
	in.runs(next)
}

func TestDoctorExplainsAndMendsWhatAnUpdaterKilledInEachPhaseHasLeft(t *testing.T) {
	t.Parallel()
	for _, phase := range []update.Phase{update.Preparing, update.Canary, update.Swapping, update.Restarting, update.Verifying, update.RollingBack, update.Repairing} {
		t.Run(string(phase), func(t *testing.T) {
			race.SkipBulk(t)
			next, timeout := harmless.in(t, binary(t)), "1m"
			switch phase {
			case update.RollingBack:
				next, timeout = deaf.in(t, binary(t)), "1ms"
			case update.Repairing:
				next, timeout = deaf.in(t, migrating(t)), "1ms"
			}
			in := installed(t)
			in.Env = []string{"ONLY_FOR_SERVE=sk-0123456789abcdef"}

			verb, _ := in.beginUpdate("--from", next, "--timeout", timeout)
			updater := in.reaches(phase).Updater
			require.NoError(t, verb.Process.Kill()) // Or it would take over.
			_, _ = syscall.Kill(updater, syscall.SIGKILL), verb.Wait()
			var left update.Standing
			in.until("the updater was gone", func() bool { left = in.reaches(phase); return !left.Running })
			if left.Done() {
				t.Skip("the machine is so busy that the update ended before the kill")
			}
			if left.Phase == update.Verifying {
				in.killGateway() // As a power cut would.
			}
			if left.Phase == update.Canary {
				in.failingVerb("serve") // A second gateway leaves the first one's update alone.
			}

			explained, _ := in.Command(in.ctx, "doctor").CombinedOutput()
			require.Contains(t, string(explained), `killed in the phase "`+string(left.Phase))
			fixed, _ := in.Command(in.ctx, "doctor", "--fix").CombinedOutput()

			switch end := in.reaches(phase); {
			case phase == update.Repairing:
				require.Equal(t, update.Stopped, end.Outcome, "%s", fixed)
				require.False(t, in.Ready(in.ctx))
			case phase == update.RollingBack:
				require.Equal(t, update.RolledBack, end.Outcome, "%s", fixed)
				in.runs(binary(t))
			case end.Outcome == update.Abandoned:
				require.NotContains(t, in.Log(), "draining")
				in.runs(binary(t))
			default:
				require.Equal(t, update.Updated, end.Outcome, "%s", fixed)
				in.runs(next)
			}
		})
	}
}
