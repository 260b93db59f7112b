package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

func callTool(name, format string, args ...any) holdfasttest.ModelReply {
	return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: name, Arguments: fmt.Sprintf(format, args...)}}}
}

// scheduleCommand adds a job for Alice's chat that is due in a second, and returns its id.
func (g *gateway) scheduleCommand(command string) string {
	g.t.Helper()
	added := g.verb("cron", "add", "--at", "1s", "--name", "rent", "--command", command, "--session", fmt.Sprint("main:telegram:", alice))
	return strings.TrimSuffix(strings.Fields(added)[1], ":")
}

func TestACommandJobRunsOnceWithNoModelAndPostsItsOutput(t *testing.T) {
	g := started(t)
	id := g.scheduleCommand("echo paid >> " + effectsFile + "; echo 房租已付")
	g.hears(alice, "房租已付")
	g.stop()
	g.start()

	require.Regexp(t, `\n1 .* succeeded .*房租已付\n$`, g.verb("cron", "runs", id))
	require.Empty(t, g.Model.Requests())
	require.Empty(t, g.answers(alice))
	require.True(t, g.modelRemembers("> 房租已付"))
	require.Equal(t, []int{1, 1}, []int{g.effects(), g.count(alice, "房租已付")})
}

func TestACommandJobThatAKillCutsShortIsNotRunAgain(t *testing.T) {
	g := started(t)
	gate, err := g.NewGate()
	require.NoError(t, err)
	id := g.scheduleCommand("echo paid >> " + effectsFile + "; " + gate.Shell())
	require.NoError(t, gate.Await(g.ctx))

	g.crash()

	g.hears(alice, "It is not tried again")
	require.Regexp(t, `State +done`, g.verb("cron", "show", id))
	require.Regexp(t, `\n1 .* interrupted .*\n$`, g.verb("cron", "runs", id))
	require.Equal(t, 1, g.effects())
}

func TestTheModelTypesIntoABackgroundCommandsTerminal(t *testing.T) {
	const command = `test -t 0 && test -t 1 && read name && echo "hello, $name"`
	g := prepare(t)
	g.Model.Play(func(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		switch last, results := request.Last(), toolResults(request); {
		case len(results) == 0:
			return callTool("exec", `{"command":%q,"background":true,"pty":true}`, command)
		case strings.Contains(last.Text, "has ended"):
			return holdfasttest.ModelReply{Text: "It is over: " + regexp.MustCompile(`hello, \w+`).FindString(last.Text)}
		case strings.HasSuffix(last.Text, "say Alice"):
			id := regexp.MustCompile(`with id (\w+)`).FindStringSubmatch(results[0])[1]
			return callTool("process", `{"action":"write","id":%q,"text":"Alice\n"}`, id)
		}
		return holdfasttest.ModelReply{Text: "It is running."}
	})
	g.start()
	g.Telegram.Say(alice, "start it")
	g.hears(alice, "It is running.")
	require.Regexp(t, `command +running`, g.verb("tasks"))

	g.Telegram.Say(alice, "say Alice")

	g.hears(alice, "It is over: hello, Alice")
	require.Regexp(t, `command +succeeded`, g.verb("tasks"))
}
