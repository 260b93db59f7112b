package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

func underEachManager(t *testing.T, test func(*gateway, *manager)) {
	t.Parallel()
	t.Run("systemd", func(t *testing.T) { g := prepare(t); test(g, underSystemd(g).manager) })
	t.Run("launchd", func(t *testing.T) { g := prepare(t); test(g, underLaunchd(g).manager) })
}

func TestAServiceRunsFromAnAwkwardPathWithAKeyThatOnlyItsInstallHad(t *testing.T) {
	underEachManager(t, func(g *gateway, m *manager) {
		g.editConfig(holdfasttest.ProcessModelKey, "${MODEL_KEY}")
		config := g.Path(`网关 100% & "$HOME".yaml`)
		require.NoError(g.t, os.Rename(g.Path("holdfast.yaml"), config))
		g.Env = append(g.Env, "HOLDFAST_CONFIG="+config)
		require.Contains(g.t, g.failingVerb("service", "install"), "MODEL_KEY")
		require.Contains(g.t, g.failingVerb("service", "start"), "no service is installed")

		g.Env = append(g.Env, "MODEL_KEY="+holdfasttest.ProcessModelKey)
		installed := g.verb("service", "install")
		g.Env = g.Env[:len(g.Env)-1]
		require.Contains(g.t, installed, "MODEL_KEY, kept in")
		require.NotContains(g.t, installed, "Warning")
		file := query[struct{ File string }](g, "service", "status").File
		text, err := os.ReadFile(file)
		require.NoError(g.t, err)
		require.NotContains(g.t, installed+string(text), holdfasttest.ProcessModelKey)

		g.Telegram.Say(alice, "before")
		g.hears(alice, echoPrefix+"before")
		g.verb("service", "stop")
		require.Contains(g.t, g.failingVerb("service", "status"), "does not answer")
		g.Telegram.Say(alice, "between")
		g.verb("service", "start")
		require.Equal(g.t, []string{"before", "between"}, g.answers(alice))

		g.verb("service", "uninstall")
		pid, status, _ := m.look()
		require.Equal(g.t, [2]int{}, [2]int{pid, status})
		require.NoFileExists(g.t, file)
	})
}

func TestAStopEndsWithinTheManagersDeadlineAndItsTurnGoesOn(t *testing.T) {
	underEachManager(t, func(g *gateway, m *manager) {
		g.verb("service", "install")
		g.logs("read the stop budget", 1)
		require.Regexp(g.t, `Stop +drain (5m0s|45s), clean-up 10s and margin 5s`, g.verb("status"))
		await := g.stallTool(1)
		g.Telegram.Say(alice, "pay")
		await()

		m.setTimeout(2)
		require.Contains(g.t, g.verb("service", "status"), "leaves a drain 750ms")
		g.verb("service", "stop")
		require.Contains(g.t, g.Log(), "drain 750ms, clean-up 750ms and margin 500ms, of 2s")
		require.Contains(g.t, g.Log(), "the drain was cut short")

		g.verb("service", "start")
		g.hears(alice, echoPrefix)
		require.Equal(g.t, 1, g.effects())
	})
}

func TestDoctorFindsAndMendsAUnitThatWouldKillToolsInADrain(t *testing.T) {
	g := prepare(t)
	s := underSystemd(g)
	g.verb("service", "install", "--no-start")
	sound := g.read(".config/systemd/user/holdfast.service")
	harmful := strings.NewReplacer("KillMode=mixed", "KillMode=control-group", "TimeoutStopSec=330", "TimeoutStopSec=90").Replace(sound)
	require.NoError(t, os.WriteFile(s.unit, []byte(harmful), 0o600))

	found, _ := g.Command(g.ctx, "doctor").CombinedOutput() // Other checks decide its status.
	require.Regexp(t, `(?s)service +KillMode is control-group.*Cure: .*service +TimeoutStopSec is 1m30s`, string(found))
	fixed, _ := g.Command(g.ctx, "doctor", "--fix").CombinedOutput()

	require.Equal(t, sound, g.read(".config/systemd/user/holdfast.service"), "%s", fixed)
	require.NotRegexp(t, `warning +service`, string(fixed))
}

func TestAStopIsRefusedDuringABackupUnlessItIsForced(t *testing.T) {
	g := prepare(t)
	underSystemd(g)
	g.verb("service", "install")
	release, err := service.TakeCustody(g.Path("state"), "backup")
	require.NoError(t, err)
	defer release()

	require.Regexp(t, `Custody +backup by pid`, g.verb("status"))
	for _, verb := range []string{"service stop", "service uninstall", "restart"} {
		require.Contains(t, g.failingVerb(strings.Fields(verb)...), "backup by pid")
	}
	require.True(t, g.Ready(g.ctx))
	g.verb("service", "stop", "--force")
	require.False(t, g.Ready(g.ctx))
}

func TestSystemdHearsBeatsAcrossARestartInPlaceAndOfAStopOnlyAtTheEnd(t *testing.T) {
	g := prepare(t)
	s := underSystemd(g)
	g.verb("service", "install")
	g.verb("restart")
	beats := s.beats.Load()
	g.until("the watchdog heard the new boot", func() bool { return s.beats.Load() > beats+1 })
	require.Zero(t, s.stopping.Load())

	g.verb("service", "stop")
	g.until("systemd heard of the stop", func() bool { return s.stopping.Load() == 1 })
}

func TestStateFromANewerReleaseEndsWithAStatusThatIsNotRetried(t *testing.T) {
	underEachManager(t, func(g *gateway, m *manager) {
		require.NoError(g.t, os.Mkdir(g.Path("state"), 0o700))
		require.NoError(g.t, os.WriteFile(g.Path("state", "format"), []byte(`{"version":999}`), 0o600))
		require.Contains(g.t, g.failingVerb("service", "install"), "says why")
		require.Contains(g.t, g.Log(), "upgrade the gateway")

		want := 0
		if _, err := os.Stat(filepath.Join(m.bin, "systemctl")); err == nil {
			want = 78
			require.Contains(g.t, g.read(".config/systemd/user/holdfast.service"), "\nRestartPreventExitStatus=78 79\n")
		}
		_, status, _ := m.look()
		require.Equal(g.t, want, status)
	})
}

func TestAServiceIsNotStartedBesideAGatewayThatWasRunByHand(t *testing.T) {
	g := started(t)
	underSystemd(g)
	require.Contains(t, g.failingVerb("service", "install"), "a gateway that is not the service's")
}

func TestSuspendReturnsOnceNothingIsInFlight(t *testing.T) {
	g := started(t)
	gate, err := g.NewGate()
	require.NoError(t, err)
	g.callThenEcho(gate.Shell(), 1)
	g.Telegram.Say(alice, "work")
	require.NoError(t, gate.Await(g.ctx))

	require.Contains(t, g.failingVerb("suspend", "--wait", "0s"), "still in flight")
	gate.Open()
	require.Contains(t, g.verb("suspend"), "Nothing is in flight")
	require.Regexp(t, `Suspended +until`, g.failingVerb("status"))
	require.Empty(t, g.Telegram.Texts(alice))

	g.verb("resume")
	g.hears(alice, echoPrefix+"work")
}

func TestAFrozenGatewayNoticesReconnectsAndEndsItsLease(t *testing.T) {
	race.SkipBulk(t)
	g := started(t)
	g.logs("the channel is up", 1)
	g.verb("suspend", "--for", "9s")
	require.NoError(t, syscall.Kill(g.PID(), syscall.SIGSTOP))
	g.Telegram.Say(alice, "are you there")
	time.Sleep(10500 * time.Millisecond) // This is the freeze.
	require.NoError(t, syscall.Kill(g.PID(), syscall.SIGCONT))

	g.logs("the gateway was frozen", 1)
	g.logs("the channel is up", 2)
	g.hears(alice, echoPrefix+"are you there")
	require.Equal(t, []string{"are you there"}, g.answers(alice))
	require.Regexp(t, `Frozen +for about \d+s`, g.verb("status"))
}
