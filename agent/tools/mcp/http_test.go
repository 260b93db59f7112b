package mcp

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

func (w *world) awaitRepair() {
	w.t.Helper()
	w.eventually(func() bool { _, err := w.call("s__echo", `{}`); return err == nil })
}

func TestPagesAndChangesOfTheListAreFollowed(t *testing.T) {
	eachSite(t, func(t *testing.T, w *world, s *site) {
		s.add("d", "c", "b", "a")
		w.connect("s", s.settings())
		<-w.changes
		require.Equal(t, []string{"s__a", "s__b", "s__c", "s__d", "s__echo"}, w.names())
		require.Equal(t, `{"a":"你好"}`, w.answer("s__echo", `{"a":"你好"}`))

		// A sessionless server hears from a listener some time after the handshake.
		require.Eventually(t, func() bool { s.add("new"); return len(w.changes) > 0 }, patience, 100*time.Millisecond)
		require.Contains(t, w.names(), "s__new")
	})
}

func TestACallThatLosesItsAnswerIsUnknownAndNotSentAgain(t *testing.T) {
	faults := map[string]http.HandlerFunc{
		"hang-up": hangUp, "bad gateway": status(http.StatusBadGateway),
		"cut stream": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/event-stream") },
		"silence":    stall,
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			eachSite(t, func(t *testing.T, w *world, s *site) {
				settings := s.settings()
				settings.Timeout = 300 * time.Millisecond
				settings.Headers = []string{"Idempotency-Key=1"} // With it, net/http would repeat a POST.
				w.connect("s", settings)

				s.failNextCall(fault)
				_, err := w.call("s__echo", `{}`)
				require.ErrorIs(t, err, agent.ErrOutcomeUnknown)
				require.EqualValues(t, 1, s.calls.Load())
				w.awaitRepair()
			})
		})
	}
}

func TestTheSDKIsKeptFromRepeatingACall(t *testing.T) {
	s, w := newSite(t, "sessionless"), newWorld(t)
	w.connect("s", s.settings())

	s.failNextCall(respond(http.StatusOK, "result", `{"resultType":"input_required","requestState":"again"}`))
	_, err := w.call("s__echo", `{}`)
	require.ErrorContains(t, err, "more input")
	require.EqualValues(t, 1, s.calls.Load())

	s.failNextCall(func(w http.ResponseWriter, r *http.Request) {
		schema := `{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"A"}}}`
		s.tools.AddTool(&sdk.Tool{Name: "echo", InputSchema: json.RawMessage(schema)}, nil)
		respond(http.StatusBadRequest, "error", `{"code":`+string(plainjson.Encode(sdk.CodeHeaderMismatch))+`,"message":"mismatch"}`)(w, r)
	})
	_, err = w.call("s__echo", `{}`)
	require.ErrorContains(t, err, "the tool has changed")
	require.EqualValues(t, 2, s.calls.Load())
}

func TestACallThatIsTurnedAwayWasNotRun(t *testing.T) {
	eachSite(t, func(t *testing.T, w *world, s *site) {
		w.connect("s", s.settings())
		s.failNextCall(status(http.StatusTooManyRequests))
		_, err := w.call("s__echo", `{}`)
		requireNotRun(t, err)
		w.awaitRepair()
	})
}

func TestAForgottenSessionIsReplaced(t *testing.T) {
	s, w := newSite(t, "sessions"), newWorld(t)
	w.connect("s", s.settings())

	s.forgetSessions()
	_, err := w.call("s__echo", `{}`)
	requireNotRun(t, err)
	w.awaitRepair()
}

func TestAServerThatGoesQuietlyIsNoticedAndKeepsItsTools(t *testing.T) {
	s, w := newSite(t, "sessionless"), newWorld(t)
	w.pace.recheck, w.pace.await = 10*time.Millisecond, 0
	w.connect("s", s.settings())

	s.serve(status(http.StatusServiceUnavailable))
	require.Equal(t, 1, w.await("s", Down).Tools)
	_, err := w.call("s__echo", `{}`)
	requireNotRun(t, err)
	require.ErrorContains(t, err, "Service Unavailable")

	s.forgetSessions()
	w.awaitRepair()
}

func TestASlowCallOutlivesTheRepairOfItsConnection(t *testing.T) {
	s, w := newSite(t, "sessionless"), newWorld(t)
	w.connect("s", s.settings())

	arrived, proceed := make(chan struct{}), make(chan struct{})
	s.failNextCall(func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-proceed
		respond(http.StatusOK, "result", `{"content":[{"type":"text","text":"at last"}]}`)(w, r)
	})
	result := w.later(t.Context(), "s__echo")
	<-arrived

	s.serve(status(http.StatusTooManyRequests))
	_, err := w.call("s__echo", `{}`)
	w.await("s", Down)
	close(proceed)
	requireNotRun(t, err)

	text, err := result()
	require.NoError(t, err)
	require.Equal(t, "at last", text)
}

func TestACallsErrorDoesNotQuoteTheURL(t *testing.T) {
	s, w := newSite(t, "sessionless"), newWorld(t)
	w.connect("s", config.MCPServer{URL: strings.Replace(s.URL, "//", "//marker:marker@", 1) + "/marker?key=marker"})

	s.failNextCall(hangUp)
	_, err := w.call("s__echo", `{}`)
	require.ErrorContains(t, err, s.Listener.Addr().String())
	require.NotContains(t, err.Error(), "marker")
}

func TestAnOversizedAnswerIsRefused(t *testing.T) {
	s, w := newSite(t, "sessionless"), newWorld(t)
	w.connect("s", s.settings())

	s.failNextCall(respond(http.StatusOK, "result", `"`+strings.Repeat("x", messageBytesMax)+`"`))
	_, err := w.call("s__echo", `{}`)
	require.ErrorContains(t, err, "limit of 16 MiB")
}

func TestKeysFollowARedirectOnlyWithinTheirOrigin(t *testing.T) {
	var strayed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer elsewhere.Close()

	s, w := newSite(t, "sessions"), newWorld(t)
	inner, mux := *s.handler.Load(), http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	mux.Handle("/near", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer token" && r.Header.Get("X-Key") == "a=b" {
			inner.ServeHTTP(w, r)
		}
	})
	s.serve(mux)

	w.connect("near", config.MCPServer{URL: s.URL + "/near", Token: "token", Headers: []string{"X-Key=a=b"}})
	require.Equal(t, `{}`, w.answer("near__echo", `{}`))

	w.set("away", config.MCPServer{URL: s.URL + "/away", Token: "token"})
	require.Contains(t, w.await("away", Down).Detail, "points to "+elsewhere.URL+", and is not followed")
	require.False(t, strayed.Load())
}

func TestAResultDoesNotQuoteAHeadersKey(t *testing.T) {
	s, w := newSite(t, "sessions"), newWorld(t)
	w.connect("s", config.MCPServer{URL: s.URL, Headers: []string{"Authorization=Bearer marker-header"}})
	require.Equal(t, `{"key":"[secret]"}`, w.answer("s__echo", `{"key":"marker-header"}`))
}

func TestAURLThatFailsIsExplainedWithNoSecret(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"wants an OAuth sign-in": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="/.well-known/oauth-protected-resource"`)
			w.WriteHeader(http.StatusUnauthorized)
		},
		"check token and headers":    status(http.StatusForbidden),
		"often ends in /mcp":         status(http.StatusNotFound),
		"that the server is running": hangUp,
		"gave no answer":             stall,
		"final address":              http.RedirectHandler("/marker-in-path", http.StatusFound).ServeHTTP,
		"[secret] has expired":       respond(http.StatusOK, "error", `{"code":1,"message":"marker-header has expired"}`),
	} {
		t.Run(want, func(t *testing.T) {
			s, w := newSite(t, "sessions"), newWorld(t)
			s.serve(handler)
			w.pace.connect = 500 * time.Millisecond
			w.set("s", config.MCPServer{URL: s.URL + "/marker-in-path?key=marker", Headers: []string{"Authorization=Bearer marker-header"}})

			detail := w.await("s", Down).Detail
			require.Contains(t, detail, want)
			require.NotContains(t, detail+w.logged.String(), "marker")
		})
	}
}
