package clustertest

import (
	"bytes"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/agent/models/openai"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
	"github.com/holdfast-gateway/holdfast/tenants"
)

func doubtsAFencedCommit(w *world) {
	n := w.running()[0]
	name := w.sessionOn(n, "fenced")
	n.store.landed.Store(new(func(c *persistence.Commit) error {
		if c.Actor.Name != string(name) {
			return nil
		}
		n.store.landed.Store(nil)
		return persistence.ErrFenced
	}))

	w.operator(n).refused(http.StatusServiceUnavailable, api.CodeUnanswered, messagesOf(name), message("It has landed"))
	require.Contains(w, w.operator(n).must("GET /api/v1/sessions/"+string(name)+"/entries", ""), "It has landed")
}

func stopsAScript(w *world) {
	n := w.running()[0]
	name := w.sessionOn(n, "scripted")
	defer n.peers.lapsed.Store(false)
	defer n.store.landed.Store(nil)
	n.store.landed.Store(new(func(c *persistence.Commit) error { //nolint:unparam // The hook's type has it.
		if c.Actor.Name == string(name) && bytes.Contains(c.Snapshot, []byte(`"running":[`)) {
			n.peers.lapsed.Store(true) // As if it froze before it heard that the call was admitted.
		}
		return nil
	}))

	w.operator(n).send(name, `CALL code {"code":"await write({path: 'late.txt', content: 'x'})"}`)
	w.eventually("the call is refused", func() bool {
		return strings.Contains(w.operator(n).must("GET /api/v1/sessions/"+string(name)+"/entries", ""), "lease in the database has run out")
	})
	require.NoFileExists(w, filepath.Join(w.cfg.Folder("workspaces", "main"), "late.txt"))
}

func revokesOutside(w *world) {
	outside, inside := w.running()[0], w.operator(w.running()[1])
	reader := inside.addKey(tenants.Reader).at(outside)
	outside.store.barred.Store(true)
	require.NoError(w, (*outside.store.lease.Load()).End(w.Context()))
	w.eventually("the other node is alone", func() bool { return len(inside.node.peers.Others()) == 0 })
	reader.must("GET /api/v1/audit", "")

	inside.must("DELETE /api/v1/keys/"+reader.keyID, "")
	w.eventually("the key is refused", func() bool { return reader.try("GET /api/v1/audit", "").status == http.StatusUnauthorized })

	outside.store.barred.Store(false)
	w.awaitBalance()
}

func TestAGatewayThatIsAloneEndsOnceAnotherHasItsDatabase(t *testing.T) {
	t.Parallel()
	cfg := config.Config{
		StateDir: t.TempDir(), Listen: "127.0.0.1:0", Store: config.Store{URL: pgtest.URL(t)},
		Providers: map[string]config.Provider{"own": {BaseURL: "http://127.0.0.1:1/v1"}},
		Agents:    map[string]config.Agent{"main": {Model: "own/small"}},
	}
	log, _ := logtest.NewNullLogger()
	gateway, err := holdfast.New(cfg, holdfast.WithLogger(log), holdfast.WithoutSandbox(),
		holdfast.WithProvider("openai-chat", openai.New), holdfast.WithDatabase(postgres.Open))
	require.NoError(t, err)
	ended := make(chan error, 1)
	go func() { ended <- gateway.Run(t.Context()) }()

	conn, err := pgx.Connect(t.Context(), cfg.Store.URL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "DELETE FROM holdfast.leases")
	require.NoError(t, err)

	require.ErrorContains(t, await(&world{T: t}, ended), "no longer owns the database")
}
