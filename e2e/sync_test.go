package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// A kill cannot show a missing sync, since the kernel still has the pages. So
// these tests read the order of the gateway's system calls.

const (
	traceFile = "trace"
	precious  = "a precious message"
)

// traced returns a gateway under strace, with its boot's commits behind it. Every
// sync is slow, so an acknowledgement that does not wait for one overtakes it.
func traced(t *testing.T) *gateway {
	g := prepare(t, needProgram(t, "strace"),
		"--daemonize", "--follow-forks", "--output="+traceFile, "--string-limit=4096",
		"--decode-fds=path", "--trace=read,write,fdatasync", "--inject=fdatasync:delay_enter=100ms", "--")
	g.start()
	_, err := g.Complete(g.ctx, holdfasttest.APIMessage{Session: "warm-up", Text: "hello"}, false)
	require.NoError(t, err)
	return g
}

// requireSyncBefore checks that a sync of the log both began and succeeded between the read
// of the precious message and the first write of its acknowledgement.
func (g *gateway) requireSyncBefore(acknowledgement string) {
	g.t.Helper()
	g.stop()
	trace, err := os.ReadFile(g.Path(traceFile))
	require.NoError(g.t, err)

	calls := strings.Split(string(trace), "\n")
	first := func(text string) int {
		i := slices.IndexFunc(calls, func(call string) bool { return strings.Contains(call, text) })
		require.GreaterOrEqual(g.t, i, 0, "the trace has no %s", text)
		return i
	}
	between := calls[first(precious):first(acknowledgement)]
	require.True(g.t, synced(between), "acknowledged with no sync since the message was read; between came %.120q", between)
}

// synced reads strace's lines. A call that another thread's interrupts takes two.
func synced(calls []string) bool {
	began := map[string]bool{}
	for _, line := range calls {
		thread, call, _ := strings.Cut(line, " ")
		if strings.Contains(call, "fdatasync(") && strings.Contains(call, ".mem>") {
			began[thread] = true
		}
		if began[thread] && strings.Contains(call, "fdatasync") && strings.Contains(call, "= 0") {
			return true
		}
	}
	return false
}

func TestHTTPAcknowledgesOnlyWhatIsSynced(t *testing.T) {
	g := traced(t)

	answer, err := g.Send(g.ctx, holdfasttest.APIMessage{Session: "notes", Text: precious})
	require.NoError(t, err)
	require.Equal(t, http.StatusAccepted, answer.Code)

	g.requireSyncBefore("HTTP/1.1 202")
}

func TestTelegramIsConfirmedOnlyWhatIsSynced(t *testing.T) {
	g := traced(t)

	require.EqualValues(t, 1, g.Telegram.Say(alice, precious))
	g.confirms()

	g.requireSyncBefore(`\"offset\":2`)
}
