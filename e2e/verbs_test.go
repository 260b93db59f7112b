package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api"
)

// verb runs a verb that must succeed, and returns what it printed.
func (g *gateway) verb(args ...string) string {
	g.t.Helper()
	output, err := g.Command(g.ctx, args...).CombinedOutput()
	require.NoError(g.t, err, "%s", output)
	return string(output)
}

// failingVerb runs a verb that must fail, and returns what it printed.
func (g *gateway) failingVerb(args ...string) string {
	g.t.Helper()
	output, err := g.Command(g.ctx, args...).CombinedOutput()
	require.EqualError(g.t, err, "exit status 1", "%s", output)
	return string(output)
}

// begin starts a verb that must succeed, and returns the function that waits for its output.
func (g *gateway) begin(args ...string) (output func() string) {
	g.t.Helper()
	var text strings.Builder
	cmd := g.Command(g.ctx, args...)
	cmd.Stdout, cmd.Stderr = &text, &text
	require.NoError(g.t, cmd.Start())
	return func() string {
		g.t.Helper()
		require.NoError(g.t, cmd.Wait(), "%s", &text)
		return text.String()
	}
}

// query returns what a verb prints under --json.
func query[T any](g *gateway, args ...string) (result T) {
	g.t.Helper()
	require.NoError(g.t, json.Unmarshal([]byte(g.verb(append(args, "--json")...)), &result))
	return result
}

func (g *gateway) status() api.Status {
	g.t.Helper()
	return query[api.Status](g, "status")
}

// until polls for something that the gateway does not announce.
func (g *gateway) until(what string, done func() bool) {
	g.t.Helper()
	for !done() {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-g.ctx.Done():
			g.t.Fatal("it never happened that", what)
		}
	}
}

// logs returns once the log has held a text that many times.
func (g *gateway) logs(text string, times int) {
	g.t.Helper()
	g.until("the log said "+text, func() bool { return strings.Count(g.Log(), text) >= times })
}

func (g *gateway) awaitDrain() {
	g.t.Helper()
	g.until("a drain began", func() bool { return !g.Ready(g.ctx) })
}

// editConfig replaces a text in the config file.
func (g *gateway) editConfig(old, replacement string) {
	g.t.Helper()
	text := g.read("holdfast.yaml")
	require.Contains(g.t, text, old)
	require.NoError(g.t, os.WriteFile(g.Path("holdfast.yaml"), []byte(strings.Replace(text, old, replacement, 1)), 0o600))
}

func (g *gateway) read(names ...string) string {
	g.t.Helper()
	text, err := os.ReadFile(g.Path(names...))
	require.NoError(g.t, err)
	return string(text)
}
