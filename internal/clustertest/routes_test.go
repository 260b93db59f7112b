package clustertest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

func TestAnyNodeServesAnyRequest(t *testing.T) {
	w := newWorld(t)
	w.run("the nodes are described", describesTheNodes)
	w.run("jobs and files", servesJobsAndFiles)
	w.run("hooks", servesHooks)
	w.run("a link is redeemed on another node", redeemsLinks)
	w.run("a request that goes to the wrong node is only delayed", outlastsAMistake)

	w.run("turns", answersTurns)
	w.run("drafts", streamsDrafts)
	w.run("an approval", decidesApprovals)
	w.run("search", searches)
	w.run("an attachment", storesAttachments)
	w.run("a background command", runsCommands)
	w.run("a subagent", runsSubagents)
	w.run("the embedding API", servesAProgram)

	w.run("pairing", pairs)
	w.run("typing, drafts and files in a chat", showsProgress)

	w.run("a tenant's life", hostsATenant)
	w.run("export and import", transfersATenant)
	w.run("the Go API of tenants", managesTenantsInGo)
	w.run("a revoked key's streams end", endsStreams)
	w.run("a node catches up on a change that it missed", catchesUp)
	w.run("the rate is exact", countsRequests)
	w.run("the queue is exact", countsTheQueue)
	w.run("sessions are exact", countsSessions)
	w.run("spending is exact", countsSpending)
}

func describesTheNodes(w *world) {
	for _, n := range w.nodes {
		operator := w.operator(n)
		w.eventually("the channels are up", func() bool {
			status := get[api.Status](operator, "/status")
			require.Equal(w, n.name, status.Node)
			return len(status.Channels) == 2 && status.Channels[0].State == channels.Up && status.Channels[1].State == channels.Up
		})
		require.JSONEq(w, `{"status":"ok"}`, operator.must("GET /readyz", ""))
		require.Equal(w, channels.Up, get[api.ChannelList](operator, "/channels").Channels[1].State)
		require.Contains(w, operator.must("GET /metrics", ""), "holdfast_cluster_nodes 3\n")
		require.Len(w, get[api.RecoveryPage](operator, "/recovery").Shown, 3)

		var cluster api.Cluster
		w.eventually("all nodes answer", func() bool {
			cluster = get[api.Cluster](operator, "/cluster")
			return !strings.Contains(fmt.Sprint(cluster.Nodes), string(api.NodeUnreachable))
		})
		require.Equal(w, n.name, cluster.Asked)
		require.Equal(w, w.holder("default").name, cluster.Home)
		require.Equal(w, persistence.Shards, cluster.Nodes[0].Shards+cluster.Nodes[1].Shards+cluster.Nodes[2].Shards)
		require.Equal(w, api.NodeReady, cluster.Nodes[0].State)
	}

	reader := w.operator(w.nodes[0]).addKey(tenants.Reader)
	reader.refused(http.StatusForbidden, "forbidden", "GET /api/v1/cluster", "")
	for _, path := range []string{"status", "recovery", "recovery/boots"} {
		require.NotContains(w, reader.must("GET /api/v1/"+path, ""), `"node"`)
	}
}

func servesJobsAndFiles(w *world) {
	_, admin := w.host(w.nodes[1], "busy", "")
	large := strings.Repeat("大", 100_000)
	for _, who := range []caller{w.operator(w.nodes[0]), admin} {
		for i, n := range w.nodes {
			here, there := who.at(n), who.at(w.nodes[(i+1)%3])
			job := call[struct{ ID string }](here, "POST /api/v1/cron", `{"session":"jobs","every":"1000h","message":"Tick"}`).ID
			there.must("POST /api/v1/cron/"+job+"/run", "")
			w.eventually("the job has run", func() bool { return strings.Contains(here.must("GET /api/v1/cron/"+job+"/runs", ""), "HEARD") })

			file := "/api/v1/workspaces/main/files/of-" + n.name
			here.must("PUT "+file, fmt.Sprintf(`{"data":%q}`, base64.StdEncoding.EncodeToString([]byte(large))))
			require.Equal(w, large, there.must("GET "+file, ""))
			for _, path := range []string{"me", "tasks", "deliveries", "usage", "usage/series", "usage/report", "audit", "keys", "recovery/boots", "status"} {
				here.must("GET /api/v1/"+path, "")
			}
			here.refused(http.StatusNotFound, "no such route", "GET /api/v1/nothing", "")
		}
	}
}

func servesHooks(w *world) {
	name, _ := w.host(w.nodes[2], "hooked", "")
	for tenant, path := range map[string]string{"default": "/hooks/app", name: "/hooks/" + name + "/app"} {
		for _, n := range w.nodes {
			text := path + " by " + n.name
			w.eventually("the hook takes a message", func() bool { return w.hook(n, tenant, path, text).status/100 == 2 })
			w.eventually("the model is asked", func() bool { return w.asked(text) == 1 })
		}
	}

	// A stranger cannot tell a tenant that is there from one that is not.
	for _, n := range w.nodes {
		absent := w.hook(n, name, "/hooks/nobody/other", "Hello")
		require.Equal(w, http.StatusUnauthorized, absent.status)
		require.Equal(w, absent, w.hook(n, name, "/hooks/"+name+"/other", "Hello"))
		require.Equal(w, absent, caller{world: w, node: n}.in(name).try("GET /api/v1/sessions", ""))
	}
}

func redeemsLinks(w *world) {
	name, admin := w.host(w.nodes[0], "linked", "")
	for tenant, who := range map[string]caller{"default": w.operator(w.nodes[0]), name: admin} {
		for i, n := range w.nodes {
			visitor := caller{world: w, node: w.nodes[(i+1)%3], token: call[api.Link](who.at(n), "POST /api/v1/links", "").Code}
			browser := caller{world: w, token: call[api.BrowserToken](visitor, "POST /api/v1/sign-in", "").Token}
			for _, other := range w.nodes {
				visitor.at(other).refused(http.StatusUnauthorized, "invalid_api_key", "POST /api/v1/sign-in", "")
				require.EqualValues(w, tenant, get[api.Identity](browser.at(other), "/me").Tenant)
			}
			browser.at(n).must("DELETE /api/v1/sign-in", "")
			browser.at(visitor.node).refused(http.StatusUnauthorized, "invalid_api_key", "GET /api/v1/me", "")
		}
	}
}

func outlastsAMistake(w *world) {
	name, admin := w.host(w.nodes[0], "astray", "")
	for _, text := range []string{"short and astray", "long and astray" + strings.Repeat(" word", 20_000)} {
		// Each of the two believes that the other has the tenant.
		w.nodes[1].peers.mistake(name, w.nodes[2])
		w.nodes[2].peers.mistake(name, w.nodes[1])
		require.Contains(w, admin.at(w.nodes[1]).say("notes", text), text[:15])
		require.Equal(w, 1, w.asked(text[:15]))
	}
}
