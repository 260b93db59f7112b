package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

func (g *gateway) hangUp() {
	g.t.Helper()
	require.NoError(g.t, syscall.Kill(g.PID(), syscall.SIGHUP))
}

func TestAReloadInMidTurnTakesEffectAtItsNextStep(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*gateway){
		"by a change to the file": func(g *gateway) { g.editConfig("scripted/model", "scripted/better") },
		"by SIGHUP": func(g *gateway) {
			g.hangUp() // With no change, only the signal can have caused this one.
			g.logs("reloaded the config", 1)
			g.editConfig("scripted/model", "scripted/better")
			g.hangUp()
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := started(t)
			gate, err := g.NewGate()
			require.NoError(t, err)
			g.callThenEcho(gate.Shell()+"; echo undisturbed", 1)
			g.Telegram.Say(alice, "hello")
			require.NoError(t, gate.Await(g.ctx))

			change(g)
			g.until("the model changed", func() bool { return g.status().Agents[0].Model == "scripted/better" })
			gate.Open()

			g.hears(alice, echoPrefix)
			require.Equal(t, []string{"re: hello"}, g.Telegram.Texts(alice))
			require.Equal(t, "better", g.lastRequest().Model)
			require.Contains(t, toolResults(g.lastRequest())[0], "undisturbed")
			require.Equal(t, 1, g.status().Boot.Boot)
		})
	}
}

func TestABadConfigIsRefusedAndTheNextBootUsesTheLastGoodOne(t *testing.T) {
	const refused = `(?s)Status +degraded.*Refused .*agents.main.access \(line \d+\).*full access`
	g := started(t)

	g.editConfig("access: full", "access: root")
	g.hangUp()
	g.logs("refused the new config", 1)
	require.Regexp(t, refused, g.verb("status"))

	g.crash()
	require.Regexp(t, refused, g.verb("status"))
	require.Contains(t, g.Log(), "THE CONFIG FILE IS INVALID")
	require.Empty(t, g.answers(alice))

	g.editConfig("access: root", "access: workspace")
	g.hangUp()
	g.logs("reloaded the config", 1)
	require.Regexp(t, `(?s)Status +ok.*workspace access`, g.verb("status"))
}

func TestANewListenAddressRestartsInPlaceUnlessItIsTaken(t *testing.T) {
	g := started(t)
	other, err := holdfasttest.NewProcess(t.TempDir(), echo, binary(t)) // It holds an address for us.
	require.NoError(t, err)
	defer other.Close()
	require.NoError(t, other.Start(g.ctx))

	g.editConfig(strings.TrimPrefix(g.URL, "http://"), strings.TrimPrefix(other.URL, "http://"))
	g.hangUp()
	g.logs("address already in use", 1)
	require.True(t, g.Ready(g.ctx))

	require.NoError(t, other.Kill())
	g.hangUp()
	g.logs("holdfast is serving", 2)

	require.False(t, g.Ready(g.ctx), "the old address is given up")
	require.Equal(t, g.PID(), g.status().PID)
	require.Empty(t, g.answers(alice))
}
