//go:build linux

package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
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

func answerAtOnce(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	r.Body, r.Messages = nil, nil // The fake keeps every request.
	return holdfasttest.ModelReply{Text: answer}
}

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
func newGateway(b *testing.B, script func(*holdfasttest.ModelRequest) holdfasttest.ModelReply) *holdfasttest.Process {
	binary, err := build()
	require.NoError(b, err)
	gateway, err := holdfasttest.NewProcess(b.TempDir(), script, binary)
	require.NoError(b, err)
	b.Cleanup(gateway.Close)
	gateway.Env = []string{fmt.Sprint("HOLDFAST_LIMITS_CONCURRENT_TURNS=", 2*sessions)}
	return gateway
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
