package clustertest

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

func TestWorkGoesOnAsNodesComeAndGo(t *testing.T) {
	w := newWorld(t)
	w.then("the operator's cap counts what all nodes spend", capsTheOperator)
	w.then("the others finish what a node was doing when it lost its lease", takesOver)
	w.awaitBalance()
	w.then("a stop of the node with the channels hands its work over uncharged", handsOver)
	w.then("a message whose commit was fenced is not said to have had no effect", doubtsAFencedCommit)
	w.then("a script starts no call once the lease has lapsed", stopsAScript)
	w.then("a node without a lease learns that a key is revoked", revokesOutside)
	w.then("without etcd a node is not ready, and tells only the operator where that is", refusesWithoutEtcd)
}

func refusesWithoutEtcd(w *world) {
	n := w.running()[0]
	_, admin := w.host(n, "refused", "")
	w.etcd.Stop()
	stranger := caller{world: w, node: n}
	w.eventually("it notices", func() bool { return strings.Contains(stranger.try("GET /readyz", "").body, "etcd cannot be reached") })

	for _, got := range []answer{stranger.try("GET /readyz", ""), stranger.try("POST /hooks/app", "{}"), admin.at(n).try(messagesOf("notes"), message("Hello"))} {
		require.Equal(w, http.StatusServiceUnavailable, got.status)
		require.Contains(w, got.body, "its cluster")
		require.NotContains(w, got.body, "cluster.etcd")
		require.NotContains(w, got.body, "127.0.0.1")
	}
	w.operator(n).refused(http.StatusServiceUnavailable, api.CodeOutside, messagesOf("notes"), message("Hello"))
	require.Contains(w, get[api.Status](w.operator(n), "/status").Outside, "etcd cannot be reached")
}

func handsOver(w *world) {
	leaving := w.holder("default")
	staying := w.besides(leaving)
	_, moving := w.host(leaving, "moving", "")
	_, settled := w.host(staying[0], "settled", "")
	near, far := w.operator(leaving), w.operator(staying[0])
	name, person := w.sessionOn(leaving, "moving"), w.personOn(leaving, owners)
	watchers := []*watcher{far.follow(name), moving.at(staying[1]).follow("notes")}

	// Each of these turns is in its first step when the stop begins, and has two more.
	const twoSteps = `HOLD stop CALL write {"path":"moved.txt","content":"yes"}`
	callers := []<-chan answer{
		far.complete(name, twoSteps, true),
		near.complete(w.sessionOn(leaving, "stays-connected"), twoSteps, false),
		near.complete(w.sessionOn(staying[1], "elsewhere"), twoSteps, false),
		moving.at(staying[1]).complete("notes", twoSteps, false),
		settled.at(leaving).complete("notes", twoSteps, false),
	}
	w.chats.Say(person, twoSteps)
	for range len(callers) + 1 {
		await(w, w.gate("stop").reached)
	}

	leaving.stop()
	w.eventually("it drains", func() bool { return near.try("GET /readyz", "").status == http.StatusServiceUnavailable })
	near.refused(http.StatusServiceUnavailable, api.CodeRestarting, messagesOf(w.sessionOn(staying[0], "new")), message("Hello"))
	settled.at(leaving).refused(http.StatusServiceUnavailable, api.CodeRestarting, messagesOf("new"), message("Hello"))
	meanwhile := moving.at(staying[0]).send("meanwhile", "Sent to a node that stays")
	w.eventually("the others know", func() bool { return strings.Contains(far.must("GET /api/v1/cluster", ""), `"leaving"`) })

	w.gate("stop").open()
	for i, caller := range callers {
		got := await(w, caller)
		require.Equal(w, http.StatusOK, got.status, "caller %d: %s", i, got)
		require.Contains(w, got.body, "HEARD")
	}
	require.NoError(w, await(w, leaving.stopped))
	watchers[0].awaitEnd()
	require.Contains(w, moving.at(staying[0]).finish(meanwhile).Text, "HEARD")
	watchers[1].awaitEnd()

	w.awaitShown(person, "HEARD")
	w.chats.Say(person, "After the move")
	w.awaitShown(person, "After the move")
	require.Equal(w, 2, w.shown(person, "HEARD"))
	require.Equal(w, len(callers)+1, w.asked("HOLD stop"))
	for _, who := range []caller{far, moving.at(staying[0])} {
		for _, found := range get[api.RecoveryPage](who, "/recovery").Cases {
			require.True(w, found.Attempts == 0 || strings.Contains(found.Title, "HOLD lease"), found)
		}
	}
}

func takesOver(w *world) {
	lost, far := w.nodes[0], w.operator(w.nodes[1])
	name := w.sessionOn(lost, "cut")
	watcher := far.follow(name)
	turn := far.send(name, "HOLD lease")
	await(w, w.gate("lease").reached)

	// The others hear nothing of one tenant, and another is half erased.
	lost.peers.silentOn.Store(new("unheard"))
	erased, _ := w.host(lost, "erased", "")
	erasing, thawed := make(chan struct{}), make(chan struct{})
	lost.store.erasing.Store(new(func() {
		close(erasing)
		<-thawed
	}))
	thaw := func() { close(thawed) }
	erasure := make(chan error, 1)
	go func() { erasure <- lost.Tenants().Erase(w.Context(), persistence.Tenant(erased)) }()
	await(w, erasing)
	unheard := persistence.Tenant(w.nameOn(lost, "unheard"))
	_, err := lost.Tenants().Apply(w.Context(), unheard, w.application(unheard, ""))
	require.NoError(w, err)
	_, token, err := lost.Tenants().AddKey(w.Context(), unheard, "ann", tenants.Admin)
	require.NoError(w, err)

	w.depose(lost)
	w.gate("lease").open()
	require.Equal(w, agent.TurnAnswered, far.finish(turn).Status)
	watcher.awaitEnd()
	require.Contains(w, caller{world: w, node: w.holder(string(unheard)), token: token}.say("notes", "Hello"), "HEARD")
	for _, n := range w.nodes {
		cases := get[api.RecoveryPage](w.operator(n), "/recovery").Cases
		require.Len(w, cases, 1)
		require.Equal(w, 1, cases[0].Attempts)
		require.NotEmpty(w, cases[0].Node)
	}

	// The old erasure wakes once the name is a new tenant's, and must leave that alone.
	w.eventually("the tenant is erased", func() bool {
		if w.holder(erased) == lost { // Its turn there is still the old erasure's.
			w.depose(lost)
		}
		return !w.nodes[1].Tenants().Has(persistence.Tenant(erased))
	})
	file := filepath.Join(w.cfg.TenantDir(erased), "kept")
	require.NoError(w, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(w, os.WriteFile(file, nil, 0o600))
	thaw()
	require.NotContains(w, w.operator(lost).must("GET /metrics", ""), "holdfast_cluster_joins_total 1\n")
	require.ErrorIs(w, await(w, erasure), actors.ErrUnanswered)
	require.FileExists(w, file)
}
