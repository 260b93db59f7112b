package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// killedByItsTool returns a gateway whose tool has paid and then killed it, the first
// time that it ran, and whose model repeats the call until it has another result.
func killedByItsTool(t *testing.T) *gateway {
	g := started(t)
	g.Model.Play(func(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		if results := toolResults(request); len(results) == 0 || strings.Contains(results[len(results)-1], "Outcome unknown") {
			return shell("echo paid >> " + effectsFile + "; if mkdir killed; then kill -KILL $PPID; fi")
		}
		return echo(request)
	})
	g.Telegram.Say(alice, "pay")
	require.EqualError(t, g.Wait(g.ctx), "signal: killed")

	g.start()
	g.hears(alice, "could take effect twice")
	return g
}

func TestARepeatWaitsThroughAKillAndRunsOnceForTwoPresses(t *testing.T) {
	g := killedByItsTool(t)
	g.crash()
	require.Equal(t, 1, g.effects())

	for range 2 {
		g.Telegram.Press(holdfasttest.TelegramPress{Chat: alice, Label: "Approve"})
	}
	g.hears(alice, "closed already: approved")
	g.hears(alice, "re: pay")

	require.Equal(t, []string{"pay"}, g.answers(alice))
	require.Equal(t, 2, g.effects())
	require.Equal(t, 1, g.count(alice, "May I run"))
	require.Equal(t, 1, g.count(alice, "Approved."))
}

func TestTheOperatorDecidesOnAChatsRepeat(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		verb    []string // the id follows
		effects int
	}{
		"approve":   {[]string{"approvals", "approve"}, 2},
		"deny":      {[]string{"approvals", "deny"}, 1},
		"from chat": {[]string{"chat", "--session", "main:telegram:42", "/approve"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			g := killedByItsTool(t)
			waiting := query[api.ApprovalList](g, "approvals").Approvals
			require.Len(t, waiting, 1)

			g.verb(append(c.verb, waiting[0].ID)...)

			g.hears(alice, "re: pay")
			require.Equal(t, c.effects, g.effects())
			require.Equal(t, 1, g.count(alice, "The operator has decided"))
			require.Empty(t, query[api.ApprovalList](g, "approvals").Approvals)
		})
	}
}
