package clustertest

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
)

// tokensPerCall is what the scripted model reports.
const tokensPerCall = 15

func countsRequests(w *world) {
	name, admin := w.host(w.nodes[0], "rated", "requests_per_minute: 2") // One more is allowed only after 30 s.
	admin.at(w.nodes[1]).must("GET /api/v1/me", "")
	_, err := w.nodes[2].In(name).Submit(w.Context(), holdfast.Message{Session: "notes", Text: "Hello"})
	require.NoError(w, err)

	for _, n := range w.nodes {
		admin.at(n).refused(http.StatusTooManyRequests, "quota_requests_per_minute", "GET /api/v1/me", "")
		_, err := n.In(name).Submit(w.Context(), holdfast.Message{Session: "notes", Text: "Hello"})
		exceeded, _ := errors.AsType[*quota.Exceeded](err)
		require.Equal(w, quota.Rate, exceeded.Quota)
	}
}

func countsTheQueue(w *world) {
	_, admin := w.host(w.nodes[1], "queued", "concurrent_turns: 1, queued: 3")
	admin.send("first", "HOLD queue")
	await(w, w.gate("queue").reached)
	var waiting []api.Turn
	for _, n := range w.nodes {
		waiting = append(waiting, admin.at(n).send(session.Name("by-"+n.name), "Hello"))
	}
	for _, n := range w.nodes {
		admin.at(n).refused(http.StatusTooManyRequests, "quota_queued", messagesOf("last"), message("Hello"))
	}
	w.gate("queue").open()
	for _, turn := range waiting {
		require.Contains(w, admin.finish(turn).Text, "HEARD")
	}
}

func countsSessions(w *world) {
	_, admin := w.host(w.nodes[2], "few", "sessions: 3")
	for _, n := range w.nodes {
		admin.at(n).say(session.Name("by-"+n.name), "Hello")
	}
	for _, n := range w.nodes {
		admin.at(n).refused(http.StatusTooManyRequests, "quota_sessions", messagesOf("last"), message("Hello"))
	}
}

func countsSpending(w *world) {
	_, admin := w.host(w.nodes[0], "thrifty", fmt.Sprint("monthly_tokens: ", 3*tokensPerCall))
	for _, n := range w.nodes {
		require.Contains(w, admin.at(n).say("notes", "Hello"), "HEARD")
	}
	for _, n := range w.nodes {
		admin.at(n).refused(http.StatusTooManyRequests, "quota_spend", messagesOf("notes"), message("Hello"))
	}
}

func TestTheOperatorsCapCountsWhatAllNodesSpend(t *testing.T) {
	w := newWorld(t, func(cfg *config.Config) { cfg.Limits.MonthlyTokens = 3 * tokensPerCall })
	for _, n := range w.nodes {
		require.Contains(w, w.operator(n).say(w.sessionOn(n, "spending"), "Hello"), "HEARD")
	}
	for _, n := range w.nodes {
		w.eventually(n.name+" knows", func() bool {
			return strings.Contains(w.operator(n).must("GET /readyz", ""), "a spending cap is reached")
		})
		require.Contains(w, w.operator(n).say(w.sessionOn(n, "spending"), "Hello"), "is reached")
		require.Equal(w, 3*tokensPerCall, get[api.Usage](w.operator(n), "/usage").Month.Tokens())
	}
	require.Len(w, w.model.Requests(), 3)
}
