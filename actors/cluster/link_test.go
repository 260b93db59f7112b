package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// askToWait returns once the question has arrived, with where its error will come.
func askToWait(ctx context.Context, from, to *testNode) <-chan error {
	failed := make(chan error, 1)
	go func() {
		_, err := from.Ask(ctx, to.Self(), "wait", nil)
		failed <- err
	}()
	await(from.t, "the question arrives", func() bool { return to.host.waiting.Load() == 1 })
	return failed
}

func TestMessagesArriveWholeOnceAndInOrder(t *testing.T) {
	s := newSite(t)
	a, b := s.node("a").run(), s.node("b").run()
	awaitLinked(t, a, b)
	noise := make([]byte, 3*unwrittenMax+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)

	var want []string
	for i := range 3000 {
		want = append(want, strconv.Itoa(i))
		if i%1000 == 0 {
			a.Tell(b.Self(), want[i], noise)
		} else {
			a.Tell(b.Self(), want[i], noise[:i%100])
		}
	}
	for _, size := range []int{0, 1, partMax, partMax + 1, len(noise)} {
		answer, err := a.Ask(t.Context(), b.Self(), "echo", noise[:size])
		require.NoError(t, err)
		require.True(t, bytes.Equal(noise[:size], answer), "a body of %d bytes", size)
		require.Equal(t, want, b.host.topics(), "a question comes after what was told before it")
	}

	_, err := a.Ask(t.Context(), b.Self(), "echo", make([]byte, bodyMax+1))
	require.ErrorIs(t, err, persistence.ErrTooLarge)
	_, err = a.Ask(t.Context(), b.Self(), "oversize", nil)
	require.ErrorIs(t, err, persistence.ErrTooLarge)
	require.ErrorIs(t, err, actors.ErrUnanswered)
}

func TestAQuestionEndsWithItsContextOrThePeersLease(t *testing.T) {
	s := newSite(t)
	a, b := s.node("a").run(), s.node("b").run()
	awaitLinked(t, a, b)

	ctx, cancel := context.WithCancel(t.Context())
	failed := askToWait(ctx, a, b)
	cancel()
	require.ErrorIs(t, <-failed, context.Canceled)
	await(t, "the peer stops answering", func() bool { return b.host.waiting.Load() == 0 })

	gone := b.Self()
	failed = askToWait(t.Context(), a, b)
	require.NoError(t, b.stop())
	require.ErrorIs(t, <-failed, actors.ErrUnanswered)
	_, err := a.Ask(t.Context(), gone, "echo", nil)
	require.ErrorIs(t, err, actors.ErrMoved)
}

func TestACutLinkFailsItsQuestionsAndHeals(t *testing.T) {
	s := newSite(t)
	var relays []*relay
	a, b, c := s.node("a").run(), s.node("b", s.relayed(&relays)).run(), s.node("c").run()
	awaitLinked(t, a, b, c)
	slow, there, back := askToWait(t.Context(), a, c), askToWait(t.Context(), a, b), askToWait(t.Context(), b, a)
	forwarded := make(chan error, 1)
	require.NoError(t, a.Forward(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil), b.Self()))

	// Only what goes to b is cut, so its own question is lost by the answer's way.
	cut(relays, true)
	began := time.Now()
	go func() {
		forwarded <- a.Forward(httptest.NewRecorder(), httptest.NewRequest("POST", "/", nil), b.Self())
	}()
	require.ErrorIs(t, <-there, actors.ErrUnanswered)
	require.ErrorIs(t, <-back, actors.ErrUnanswered)
	require.Error(t, <-forwarded)
	t.Logf("failed in %v", time.Since(began))
	await(t, "nobody goes on answering", func() bool { return a.host.waiting.Load()+b.host.waiting.Load() == 0 })

	k, body := a.view.Load().links[b.Self()], make([]byte, 1<<20)
	for range 1000 {
		a.Tell(b.Self(), "lost", body)
	}
	k.mu.Lock()
	waiting := len(k.exchanges.ordered)
	k.mu.Unlock()
	require.LessOrEqual(t, waiting, toldMax/len(body))
	_, err := a.Ask(t.Context(), b.Self(), "echo", nil)
	require.ErrorIs(t, err, actors.ErrMoved)

	cut(relays, false)
	began = time.Now()
	awaitLinked(t, a, b, c)
	t.Logf("healed in %v", time.Since(began))
	require.Empty(t, b.host.topics())
	require.Empty(t, slow, "a peer that can be reached may take longer than one that cannot")
}

func TestANodeOfAnotherCAIsRefused(t *testing.T) {
	s := newSite(t)
	foreign := certify(t)
	a := s.node("a").run()
	b := s.node("b", func(cfg *config.Config) {
		cfg.Cluster.CA, cfg.Cluster.Cert, cfg.Cluster.Key = foreign.CA, foreign.Cert, foreign.Key
	}).run()
	await(t, "each has seen the other", func() bool { return len(a.Others())+len(b.Others()) == 2 })

	_, err := b.Ask(t.Context(), a.Self(), "echo", nil)
	require.ErrorIs(t, err, actors.ErrMoved)
	require.ErrorContains(t, err, "unknown authority")

	// A client that trusts the node is still not trusted by it.
	for _, at := range []address{a.listen, a.listen.next()} {
		for _, shown := range [][]tls.Certificate{nil, b.peerTLS.Certificates} {
			conn, err := tls.Dial("tcp", at.String(), &tls.Config{RootCAs: a.peerTLS.RootCAs, Certificates: shown, NextProtos: []string{"h2"}})
			require.NoError(t, err)
			_, err = conn.Read(make([]byte, 1))
			require.Error(t, err)
			_ = conn.Close()
		}
	}
}
