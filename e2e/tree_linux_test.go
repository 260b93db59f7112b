package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// treeCommand starts a child and, in a session of its own with no environment, a
// grandchild whose parent has gone. Each notes its pid, and would last a minute.
const treeCommand = `sh -c 'echo $$ >> pids; exec sleep 60' & (setsid env -i /bin/sh -c 'echo $$ >> pids; exec sleep 60' &) ; echo $$ >> pids; wait`

// growTree has Alice's turn run treeCommand, and returns its pids once all are running.
func (g *gateway) growTree() []string {
	g.callThenEcho(treeCommand, 1)
	return g.askForTree()
}

// askForTree is growTree for a model that is scripted already.
func (g *gateway) askForTree() (pids []string) {
	needProgram(g.t, "setsid")
	require.NoError(g.t, os.WriteFile(g.Path("workspace", "pids"), nil, 0o600))
	g.Telegram.Say(alice, "build it")
	g.until("the tree had grown", func() bool {
		pids = strings.Fields(g.read("workspace", "pids"))
		return len(pids) == 3
	})
	require.Len(g.t, alive(pids), 3)
	return pids
}

// alive leaves out zombies, which only wait to be collected.
func alive(pids []string) []string {
	return slices.DeleteFunc(slices.Clone(pids), func(pid string) bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestStopEndsAToolsWholeTreeAndStaysStopped(t *testing.T) {
	g := started(t)
	pids := g.growTree()

	g.Telegram.Say(alice, "/stop")
	g.hears(alice, "Stopped.")
	g.until("the tree had ended", func() bool { return len(alive(pids)) == 0 })

	g.crash()
	g.Telegram.Say(alice, "/status")
	g.hears(alice, "State: idle")
	require.Len(t, g.Model.Requests(), 1)
}

func TestOrphansAreGoneBeforeTheirSessionResumes(t *testing.T) {
	g := started(t)
	pids := g.growTree()
	g.kill()
	g.until("only the one that left the group lived on", func() bool { return len(alive(pids)) == 1 })

	atResume := make(chan []string, 1)
	g.Model.Play(func(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		atResume <- alive(pids)
		return echo(request)
	})
	g.start()

	require.Empty(t, receive(g, atResume))
	g.hears(alice, "re: build it")
	require.Contains(t, g.Log(), "ended processes that the last gateway left behind")
}

func TestABackgroundCommandsTreeIsGoneWhenItsSessionIsTold(t *testing.T) {
	g := started(t)
	g.Model.Play(func(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		if len(toolResults(request)) == 0 {
			return callTool("exec", `{"command":%q,"background":true}`, treeCommand)
		}
		return echo(request)
	})
	pids := g.askForTree()
	g.hears(alice, "re: build it")
	g.kill()
	g.until("only the one that left the group lived on", func() bool { return len(alive(pids)) == 1 })

	atNote := make(chan []string, 1)
	g.Model.Play(func(*holdfasttest.ModelRequest) holdfasttest.ModelReply {
		atNote <- alive(pids)
		return holdfasttest.ModelReply{Text: "NO_REPLY"}
	})
	g.start()

	require.Empty(t, receive(g, atNote))
	require.True(t, g.modelRemembers("is interrupted. Its process is gone"))
	g.hears(alice, "A restart cut this work short")
	require.Regexp(t, `command +interrupted`, g.verb("tasks"))
	require.Equal(t, pids, strings.Fields(g.read("workspace", "pids")), "it is not started again")
}
