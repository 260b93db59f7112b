package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api"
)

func (g *gateway) metrics() string {
	g.t.Helper()
	code, body, err := g.Request(g.ctx, http.MethodGet, "/metrics", http.Header{"Authorization": {"Bearer " + g.Token()}}, nil)
	require.NoError(g.t, err)
	require.Equal(g.t, http.StatusOK, code)
	return string(body)
}

// awaitChannel returns once `holdfast channels` shows Telegram in a state.
func (g *gateway) awaitChannel(state string) {
	g.t.Helper()
	g.until("the channel was "+state, func() bool { return string(query[api.ChannelList](g, "channels").Channels[0].State) == state })
}

func TestThreeCrashesHoldTheChannelsUntilOneIsStarted(t *testing.T) {
	g := prepare(t)
	g.editConfig("breaker_boots", "# breaker_boots")
	g.start()
	for range 3 {
		g.awaitChannel("up")
		g.crash()
	}
	g.awaitChannel("held")
	g.Telegram.Say(alice, "anyone there?")

	const cure = "holdfast channels start"
	_, readiness, err := g.Request(g.ctx, http.MethodGet, "/readyz", nil, nil)
	require.NoError(t, err)
	require.Contains(t, string(readiness), cure)
	require.Contains(t, g.verb("status"), cure)
	require.Contains(t, g.Log(), cure)
	require.Contains(t, g.metrics(), "holdfast_breaker_tripped 1")
	require.Equal(t, "re: hello\n", g.verb("chat", "hello"), "the API is not held")
	require.Equal(t, 1, g.Telegram.Pending())

	g.verb("channels", "start", "telegram")
	require.Equal(t, []string{"anyone there?"}, g.answers(alice))
}

func TestAStoppedChannelStaysStoppedAndItsReplyWaits(t *testing.T) {
	g := started(t)
	model := g.stallModel(1)
	g.Telegram.Say(alice, "hello")
	receive(g, model.stalled)

	g.verb("channels", "stop", "telegram")
	g.awaitChannel("stopped")
	close(model.release)
	g.until("the reply was queued", func() bool { return len(query[api.DeliveryPage](g, "deliveries").Deliveries) > 0 })
	g.crash()
	g.awaitChannel("stopped")
	require.Empty(t, g.Telegram.Texts(alice))

	g.verb("channels", "start", "telegram")
	require.Equal(t, []string{"hello"}, g.answers(alice))
}

func TestTheOperatorFindsAndResendsAPartInDoubt(t *testing.T) {
	g := started(t)
	g.losePartThreeInAKill()

	found := regexp.MustCompile(`main:telegram:42 +send .* unknown (\w+)`).FindStringSubmatch(g.verb("recovery"))
	require.NotNil(t, found)
	id := found[1]
	require.Regexp(t, id+` +telegram:42 +reply .*/5 +unknown`, g.verb("deliveries", "--held"))
	require.Regexp(t, `(?s)00003 +unknown.*Held.*\nthree z`, g.verb("deliveries", "show", id))

	g.verb("deliveries", "resend", id)
	g.hears(alice, "three")
	g.verb("restart")

	require.Equal(t, []string{"one", "two", "notice", "four", "five", "three"}, g.parts())
	require.Contains(t, g.failingVerb("deliveries", "resend", id), "nothing of this delivery is held")
	require.Contains(t, g.verb("recovery", "--boot", "2"), "sent "+id)
}

func TestRecoveryAndMetricsAccountForAnInterruptedTurn(t *testing.T) {
	g := started(t)
	awaitTool := g.stallTool(1)
	g.Telegram.Say(alice, "pay")
	awaitTool()
	g.crash()
	g.hears(alice, "re: pay")
	g.until("the receipt was stored", func() bool { return query[api.RecoveryPage](g, "recovery").Cases[0].Delivered == "sent" })

	require.Regexp(t, `Boot 2 .* after a crash.\n.*\nmain:telegram:42 +tool exec +1 +exec +answered +sent`, g.verb("recovery"))
	metrics := g.metrics()
	for _, line := range []string{
		`session_recovery_total{outcome="resumed"} 1`, `session_recovery_total{outcome="finished"} 1`, `session_recovery_age_seconds_count 1`,
		`tool_calls_total{outcome="unknown"} 1`, `turns_total{status="answered"} 1`, `boots 2`,
	} {
		require.Contains(t, metrics, "\nholdfast_"+line+"\n")
	}
	code, _, err := g.Request(g.ctx, http.MethodGet, "/metrics", nil, nil)
	require.NoError(t, err)
	require.Equal(t, http.StatusUnauthorized, code)
}

func TestAStoreFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	g := started(t)
	require.Empty(t, g.answers(alice))
	g.stop()
	format := regexp.MustCompile(`"version":\d+`).ReplaceAllString(g.read("state", "format"), `"version":9999`)
	require.NoError(t, os.WriteFile(g.Path("state", "format"), []byte(format), 0o600))
	before := g.stateFiles()

	output, err := g.Command(g.ctx, "serve").CombinedOutput()

	require.EqualError(t, err, "exit status 78")
	require.Regexp(t, "found v9999.*upgrade the gateway", string(output))
	require.Equal(t, before, g.stateFiles())
}

// stateFiles returns the size and time of everything in the state, by path.
func (g *gateway) stateFiles() map[string][2]int64 {
	files := map[string][2]int64{}
	require.NoError(g.t, filepath.Walk(g.Path("state"), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files[path] = [2]int64{info.Size(), info.ModTime().UnixNano()}
		}
		return err
	}))
	return files
}
