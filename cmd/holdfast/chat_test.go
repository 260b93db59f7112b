package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

func servedWorld(t *testing.T, env ...string) *world {
	t.Parallel()
	w := newWorld(t.TempDir(), t.Cleanup)
	require.NoError(t, w.run(t, "init", "--base-url", "${MODEL_URL}", "--model", "m").Wait())
	w.env = append(w.env, env...)
	require.NoError(t, w.serve())
	return w
}

func (w *world) run(t *testing.T, args ...string) *process {
	for i := range args {
		args[i] = os.Expand(args[i], w.variable)
	}
	p, err := w.start(args...)
	require.NoError(t, err)
	t.Cleanup(p.kill)
	return p
}

func (w *world) variable(name string) string {
	for _, assignment := range w.env {
		if value, ok := strings.CutPrefix(assignment, name+"="); ok {
			return value
		}
	}
	return ""
}

// chatThrough returns a chat in this process, whose requests pass a gate on their way to the gateway.
func (w *world) chatThrough(t *testing.T, gate func(gateway http.Handler) http.Handler) (c *chat, out, aside *recorder) {
	token, err := os.ReadFile(filepath.Join(w.home, ".holdfast", "token"))
	require.NoError(t, err)
	front := httptest.NewServer(gate(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: w.variable("HOLDFAST_LISTEN")})))
	t.Cleanup(front.Close)

	c, err = openChat(t.Context(), client.New(config.Client{URL: front.URL, Token: strings.TrimSpace(string(token))}), "cli", "")
	require.NoError(t, err)
	out, aside = newRecorder(), newRecorder()
	c.view = &chatView{out: out, aside: aside}
	return c, out, aside
}

// keyboard returns a terminal's input, and the function that types on it.
func keyboard(t *testing.T) (_ io.Reader, typeIn func(keys string)) {
	input, writer := io.Pipe()
	t.Cleanup(func() { _ = writer.Close() })
	return input, func(keys string) {
		_, err := io.WriteString(writer, keys)
		require.NoError(t, err)
	}
}

// converse runs an interactive chat.
func converse(t *testing.T, c *chat) (typeIn func(keys string), left <-chan error) {
	input, typeIn := keyboard(t)
	done := make(chan error, 1)
	go func() { done <- c.converse(t.Context(), &console{screen: io.Discard}, readKeys(input)) }()
	return typeIn, done
}

func ungated(gateway http.Handler) http.Handler { return gateway }

func TestChatCarriesOnAcrossAKill(t *testing.T) {
	w := servedWorld(t)
	chat := w.run(t, "chat", "hang")
	require.NoError(t, chat.stdout.await("Let me think"))

	w.kill()
	require.NoError(t, chat.stderr.await("reconnecting"))
	w.model.Play(func(*holdfasttest.ModelRequest) holdfasttest.ModelReply {
		return holdfasttest.ModelReply{Text: "The whole answer."}
	})
	require.NoError(t, w.serve())

	require.NoError(t, chat.stderr.await("[reconnected]"))
	require.NoError(t, chat.Wait())
	require.Equal(t, "Let me think [cut off]\nThe whole answer.\n", chat.stdout.String())
	require.Equal(t, "[the gateway is away; reconnecting]\n[reconnected]\n", chat.stderr.String())
	require.Len(t, w.model.Requests(), 2)
}

func TestAMessageWhoseAcknowledgementIsLostRunsOnce(t *testing.T) {
	w := servedWorld(t)
	var sends atomic.Int32
	c, out, _ := w.chatThrough(t, func(gateway http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && sends.Add(1) < 3 {
				gateway.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			gateway.ServeHTTP(w, r)
		})
	})

	turn, err := c.once(t.Context(), "pay the bill", nil)
	require.NoError(t, err)
	require.EqualValues(t, 3, sends.Load())
	require.Equal(t, turn.Text+"\n", out.String())
	require.Contains(t, turn.Text, "pay the bill")
	require.Len(t, w.model.Requests(), 1)
}

func TestAnInterruptStopsTheTurn(t *testing.T) {
	w := servedWorld(t)
	chat := w.run(t, "chat", "hang")
	require.NoError(t, chat.stdout.await("Let me think"))

	require.NoError(t, chat.Process.Signal(os.Interrupt))
	require.NoError(t, chat.stderr.await("Stopped on request."))
	require.EqualError(t, chat.Wait(), "exit status 1")
	require.Equal(t, "Let me think [cut off]\n", chat.stdout.String())
}

func TestOneTurnPrintsOnlyItsOwnAnswer(t *testing.T) {
	w := servedWorld(t)
	release := make(chan struct{})
	w.model.Play(func(*holdfasttest.ModelRequest) holdfasttest.ModelReply {
		return holdfasttest.ModelReply{Text: "For the first.", Midway: func() { <-release }}
	})
	require.NoError(t, w.run(t, "chat", "one").stdout.await("For the first."))

	w.model.Play(obey)
	second := w.run(t, "chat", "look")
	err := second.stderr.await("waiting for the turn in progress")
	close(release)
	require.NoError(t, err)
	require.NoError(t, second.Wait())
	require.Equal(t, "Done looking.\n", second.stdout.String())
}

func TestOnATerminalATurnInProgressIsFollowedAndCanBeStopped(t *testing.T) {
	w := servedWorld(t)
	require.NoError(t, w.run(t, "chat", "hang").stdout.await("Let me think"))
	c, out, aside := w.chatThrough(t, ungated)

	typeIn, left := converse(t, c)

	require.NoError(t, aside.await("following the turn in progress"))
	typeIn("/stop\r")
	require.NoError(t, aside.await("Stopped on request."))
	typeIn("\x1b[200~第一行\r第二行\x1b[201~\r")
	require.NoError(t, out.await("第一行\n第二行\n"))
	typeIn("\x03")
	require.NoError(t, <-left)
}
