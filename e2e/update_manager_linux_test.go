package e2e

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/update"
)

// managerScript stands in for systemctl and systemd-run. It takes the directory, and the gateway's program.
const managerScript = `#!/bin/sh
cd '%s'
echo "${0##*/} $*" >> manager.log
if [ "${0##*/}" = systemd-run ]; then
	while [ "${1#--}" != "$1" ]; do shift; done
	exec "$@"
fi
pid=$(cat state/lock 2> /dev/null)
[ -e "/proc/${pid:-0}/exe" ] || pid=0
case $3 in
show) printf 'ActiveState=active\nMainPID=%%s\n' "$pid" ;;
stop) [ "$pid" = 0 ] || kill "$pid" ;;
start) [ "$pid" != 0 ] || { ONLY_FOR_SERVE=sk-0123456789abcdef '%s' serve >> gateway.log 2>&1 & } ;;
esac
`

// serveAsUnit starts the gateway under the stand-ins. A user may not leave a unit of the system's.
func (in *installation) serveAsUnit(mayLeave bool) {
	require.NoError(in.t, os.Mkdir(in.Path("bin"), 0o700))
	in.install(in.Path("bin", "systemctl"), fmt.Sprintf(managerScript, in.Path(), in.program))
	require.NoError(in.t, os.Symlink("systemctl", in.Path("bin", "loginctl")))
	if mayLeave {
		require.NoError(in.t, os.Symlink("systemctl", in.Path("bin", "systemd-run")))
	} else {
		in.install(in.Path("bin", "systemd-run"), "#!/bin/sh\nexit 1\n")
	}
	in.Env = append(in.Env, "PATH="+in.Path("bin")+":/usr/bin:/bin", "ONLY_FOR_SERVE=sk-0123456789abcdef")
	in.start()
	in.answers(alice)
	in.verb("service", "install", "--no-start")
	require.NoError(in.t, os.Remove(in.Path("manager.log")))
}

func TestABuildThatDiesWithItsUpdaterIsRolledBackAtTheNextStartAndTheChatIsTold(t *testing.T) {
	in := install(t)
	in.Env = []string{"HOLDFAST_UPDATE_FROM=" + deaf.in(t, binary(t))}
	in.serveAsUnit(false)

	in.Telegram.Say(alice, "/update")
	left := in.reaches(update.Verifying)
	require.True(t, left.Site.Confined)
	// Stopped first, so that neither sees the other end.
	require.NoError(t, syscall.Kill(left.Updater, syscall.SIGSTOP))
	require.NoError(t, syscall.Kill(in.PID(), syscall.SIGSTOP))
	require.NoError(t, syscall.Kill(left.Updater, syscall.SIGKILL))
	in.kill()
	in.until("the updater was gone", func() bool { return !in.reaches(update.Verifying).Running })
	in.start()

	in.hears(alice, "was rolled back")
	in.runs(binary(t))
	require.Equal(t, in.PID(), in.status().PID)
	require.Equal(t, 1, in.count(alice, "was rolled back"))
}

func TestUnderSystemdTheUpdaterLeavesTheUnitAndTheManagerStartsTheOldBuild(t *testing.T) {
	in := install(t)
	in.serveAsUnit(true)

	_, end := in.beginUpdate("--from", deaf.in(t, binary(t)))
	in.reaches(update.Verifying)
	in.kill()
	record, _ := end()

	require.Equal(t, update.RolledBack, record.Outcome, record.Summary())
	require.Regexp(t, `(?s)systemd-run --scope .* update run\n.* stop holdfast.service\n.* start holdfast.service\n`, in.read("manager.log"))
	in.runs(binary(t))
}

func TestTheVerbTakesOverFromAnUpdaterThatDiesWithItsGateway(t *testing.T) {
	in := installed(t)
	in.Env = []string{"ONLY_FOR_SERVE=sk-0123456789abcdef"}

	_, end := in.beginUpdate("--from", deaf.in(t, binary(t)), "--timeout", "1s")
	require.NoError(t, syscall.Kill(in.reaches(update.Verifying).Updater, syscall.SIGKILL))
	in.kill()
	record, _ := end()

	require.Equal(t, update.RolledBack, record.Outcome, record.Summary())
	require.True(t, record.Mended)
	in.runs(binary(t))
}
