//go:build linux

package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// The benchmarks' load. Each session sends its next message once the last is answered.
const (
	sessions  = 64
	turnsEach = 50

	question = "What is on my calendar for tomorrow, and do I need to prepare anything?"
	answer   = "You have one meeting at nine, for which the notes are ready."
)

// way is a door for the load. Its talk has every session take some turns.
type way struct {
	name string
	talk func(b *testing.B, turns int, gateways ...*holdfasttest.Process) error
}

func ways() []way { return []way{{"HTTP", overHTTP}, {"Telegram", overTelegram}} }

// overHTTP gives each turn to the next gateway, as a balancer does.
func overHTTP(b *testing.B, turns int, gateways ...*holdfasttest.Process) error {
	return inEachSession(b, turns, func(ctx context.Context, session, turn int) error {
		message := holdfasttest.APIMessage{Session: fmt.Sprint("s", session), Text: question, Key: rand.Text()}
		got, err := gateways[(session+turn)%len(gateways)].Complete(ctx, message, false)
		if err == nil && (got.Code != http.StatusOK || got.Text != answer) {
			err = fmt.Errorf("the answer was %d %q", got.Code, got.Text)
		}
		return err
	})
}

func overTelegram(b *testing.B, turns int, gateways ...*holdfasttest.Process) error {
	var answered [sessions]chan struct{}
	for i := range answered {
		answered[i] = make(chan struct{}, turns)
	}
	telegram := gateways[0].Telegram
	telegram.After(func(call holdfasttest.TelegramCall) bool {
		if strings.Contains(call.Text, answer) {
			answered[call.Chat-1] <- struct{}{}
		}
		return false
	})

	return inEachSession(b, turns, func(ctx context.Context, session, _ int) error {
		telegram.Say(int64(session+1), question)
		select {
		case <-answered[session]:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("chat %d had no answer: %w", session+1, ctx.Err())
		}
	})
}

func inEachSession(b *testing.B, turns int, take func(ctx context.Context, session, turn int) error) error {
	ctx, cancel := context.WithTimeout(b.Context(), *patience)
	defer cancel()

	people, ctx := errgroup.WithContext(ctx)
	for session := range sessions {
		people.Go(func() (err error) {
			for turn := 0; turn < turns && err == nil; turn++ {
				err = take(ctx, session, turn)
			}
			return err
		})
	}
	return people.Wait()
}

// newGateway returns one that has not started, with a slot for each turn of the load.
func newGateway(b *testing.B) *holdfasttest.Process {
	binary, err := build()
	require.NoError(b, err)
	gateway, err := holdfasttest.NewProcess(b.TempDir(), func(*holdfasttest.ModelRequest) holdfasttest.ModelReply {
		return holdfasttest.ModelReply{Text: answer}
	}, binary)
	require.NoError(b, err)
	b.Cleanup(gateway.Close)

	model := httptest.NewServer(replaying(gateway.Model))
	b.Cleanup(model.Close)
	gateway.Env = []string{"HOLDFAST_PROVIDERS_SCRIPTED_BASE_URL=" + model.URL, fmt.Sprint("HOLDFAST_LIMITS_CONCURRENT_TURNS=", 2*sessions)}
	return gateway
}

// replaying repeats one response of a model's. To parse each request would take as much CPU as the gateway
// does, and so bring any two gateways' figures closer.
func replaying(model http.Handler) http.HandlerFunc {
	recorded := httptest.NewRecorder()
	request := `{"model":"model","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"Hello"}]}`
	model.ServeHTTP(recorded, httptest.NewRequest(http.MethodPost, "/chat/completions", strings.NewReader(request)))

	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // These fail only for a gateway that was killed.
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(recorded.Body.Bytes())
	}
}

func startCluster(b *testing.B, gateway *holdfasttest.Process, nodes int) *cluster {
	c := newCluster(b)
	c.enrol(gateway, nodes)
	for _, n := range c.nodes {
		c.start(n)
	}
	c.settle()
	return c
}

func (c *cluster) processes() (processes []*holdfasttest.Process) {
	for _, n := range c.nodes {
		processes = append(processes, n.Process)
	}
	return processes
}
