package mcp

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

const patience = 30 * time.Second

// world is a gateway's share of servers, on a state of its own.
type world struct {
	*Servers
	t       testing.TB
	cfg     config.Config
	changes chan struct{}
	logged  *logBook
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, logged: &logBook{}, cfg: configIn(t.TempDir())}
	w.boot()
	t.Cleanup(func() { w.Close() })
	return w
}

func configIn(stateDir string) config.Config {
	return config.Config{
		StateDir: stateDir, ToolEnv: []string{"PATH=" + os.Getenv("PATH")},
		Agents: map[string]config.Agent{"main": {}, "other": {}}, MCP: map[string]config.MCPServer{},
	}
}

func (w *world) boot() {
	log, changes := logrus.New(), make(chan struct{}, 100)
	log.SetOutput(w.logged)
	w.Servers, w.changes = New(log, sandbox.Probe, func() { changes <- struct{}{} }), changes
	w.pace.retryMin, w.pace.retryMax = time.Millisecond, 50*time.Millisecond
}

func (w *world) restart() {
	w.Close()
	w.boot()
	w.Apply(w.cfg)
}

func (w *world) set(id string, settings config.MCPServer) {
	if settings.Timeout == 0 {
		settings.Timeout = patience
	}
	w.cfg.MCP[id] = settings
	w.Apply(w.cfg)
}

func (w *world) connect(id string, settings config.MCPServer) Status {
	w.t.Helper()
	w.set(id, settings)
	return w.await(id, Connected)
}

func (w *world) await(id string, state State) (status Status) {
	w.t.Helper()
	w.eventually(func() bool {
		all := w.Status()
		status = all[slices.IndexFunc(all, func(s Status) bool { return s.ID == id })]
		return status.State == state
	})
	return status
}

func (w *world) eventually(holds func() bool) {
	w.t.Helper()
	require.Eventually(w.t, holds, patience, 2*time.Millisecond, "log: %s", w.logged)
}

func (w *world) names() (names []string) {
	for _, tool := range w.Tools() {
		names = append(names, tool.Name)
	}
	return names
}

func (w *world) specs() (specs []agent.ToolSpec) {
	for _, tool := range w.Tools() {
		specs = append(specs, tool.ToolSpec)
	}
	return specs
}

func (w *world) tool(name string) agent.Tool {
	w.t.Helper()
	require.Contains(w.t, w.names(), name)
	return w.Tools()[slices.Index(w.names(), name)]
}

func (w *world) call(name, arguments string) (string, error) {
	w.t.Helper()
	return w.tool(name).Run(w.t.Context(), agent.Scope{}, json.RawMessage(arguments))
}

func (w *world) answer(name, arguments string) string {
	w.t.Helper()
	text, err := w.call(name, arguments)
	require.NoError(w.t, err)
	return text
}

// later starts a call, and returns the function that waits for it.
func (w *world) later(ctx context.Context, name string) func() (string, error) {
	var (
		text string
		err  error
		done sync.WaitGroup
	)
	tool := w.tool(name)
	done.Go(func() { text, err = tool.Run(ctx, agent.Scope{}, json.RawMessage(`{}`)) })
	return func() (string, error) {
		done.Wait()
		return text, err
	}
}

// noted counts the lines of a file that a mock keeps in the state directory.
func (w *world) noted(name string) int {
	data, _ := os.ReadFile(w.cfg.StateDir + "/" + name)
	return strings.Count(string(data), "\n")
}

func (w *world) touch(name string) {
	require.NoError(w.t, os.WriteFile(w.cfg.StateDir+"/"+name, nil, 0o600))
}

func requireNotRun(t *testing.T, err error) {
	t.Helper()
	require.ErrorContains(t, err, "the call was not run")
	require.NotErrorIs(t, err, agent.ErrOutcomeUnknown)
}

// logBook is a log that a test can read while servers write to it.
type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
