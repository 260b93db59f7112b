package actors

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/metrics"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

// pair is two nodes on one store, whose shards the test hands out.
type pair struct {
	*testing.T
	nodes   [2]*member
	holders [persistence.Shards]atomic.Uint64
	cut     atomic.Bool // Tells are lost
}

type member struct {
	Cluster // what a runtime never calls
	*bench
	pair   *pair
	id     persistence.NodeID
	lapsed atomic.Bool
	refuse *Call[string, int]
}

func (m *member) Name() string             { return fmt.Sprint(m.id) }
func (m *member) Ready() error             { return nil }
func (m *member) Changed() <-chan struct{} { return nil }

func (m *member) Self() persistence.NodeID {
	if m.lapsed.Load() {
		return 0
	}
	return m.id
}

func (m *member) Holder(shard persistence.Shard) persistence.NodeID {
	return persistence.NodeID(m.pair.holders[shard].Load())
}

func (m *member) Tell(to persistence.NodeID, topic string, body []byte) {
	if !m.pair.cut.Load() {
		m.pair.nodes[to-1].runtime.Hear(m.id, topic, body)
	}
}

func (m *member) Ask(ctx context.Context, to persistence.NodeID, topic string, body []byte) ([]byte, error) {
	return m.pair.nodes[to-1].runtime.Answer(ctx, topic, body), nil
}

// everyInbox lists all that is unfinished, which includes the arrivals.
type everyInbox struct {
	persistence.Shared
	store persistence.Store
}

func (e everyInbox) Arrivals(ctx context.Context, _ persistence.ItemID) ([]persistence.Address, persistence.ItemID, error) {
	addresses, err := e.store.Unfinished(ctx, time.Time{})
	return addresses, 0, err
}

var errTaken = errors.New("that is taken")

func onPair(t *testing.T, test func(*pair)) {
	synctest.Test(t, func(t *testing.T) {
		log, _ := logtest.NewNullLogger()
		p, store := &pair{T: t}, memory.New()
		ctx, cancel := context.WithCancel(t.Context())
		for i := range p.nodes {
			m := &member{bench: &bench{T: t, store: store}, pair: p, id: persistence.NodeID(i + 1)}
			m.runtime = NewRuntime(Env{Store: store, Log: log, Metrics: metrics.New(), Scheduler: GoScheduler{}, Cluster: m})
			m.group = Register(m.runtime, Kind[order, time.Duration, int, struct{}]{
				Name: "tally", Placement: Placement{Shard: ShardNamed, Portable: true},
				Machine: func(persistence.Address) Machine[order, time.Duration, int, struct{}] { return &tally{} },
				Worker:  func(persistence.Address) Worker[time.Duration, int, struct{}] { return &m.jobs },
			})
			m.refuse = NewCall(m.runtime, "refuse", func(_ context.Context, what string) (int, error) {
				return int(m.id), fmt.Errorf("%w: %s", errTaken, what)
			}, errTaken)
			p.nodes[i] = m
			go m.runtime.KeepInTouch(ctx, everyInbox{store: store})
		}
		test(p)
		cancel()
		for _, m := range p.nodes {
			m.runtime.Close()
		}
		time.Sleep(2 * time.Second) // Proto.Actor keeps a timer for a second after a dead letter.
	})
}

// place moves an actor's shard to a node.
func (p *pair) place(name string, node int) {
	shard := ShardNamed(name)
	if holder := p.holders[shard].Load(); holder != 0 {
		p.nodes[holder-1].runtime.Vacate(p.Context(), []persistence.Shard{shard}, func([]persistence.Shard) { p.holders[shard].Store(0) })
	}
	p.holders[shard].Store(uint64(node + 1))
	require.NoError(p, p.nodes[node].runtime.Adopt(p.Context(), []persistence.Shard{shard}, func() {}))
}

func TestNodesOfAllReleasesAgreeOnShards(t *testing.T) {
	require.Equal(t, []persistence.Shard{0x0df, 0x3ff, 0x001, 0x2b5},
		[]persistence.Shard{Home("default"), ShardNamed("a_s3ff"), ShardNamed("a_s401"), ShardNamed("名字_sxyz")})
}

func TestEveryHandOverHappensOnceWhileShardsMove(t *testing.T) {
	const seed = 11
	onPair(t, func(p *pair) {
		names, random := []string{"relay0", "relay1", "sink"}, rand.New(rand.NewPCG(seed, 0))
		for i, name := range names {
			p.place(name, i%2)
		}
		var senders sync.WaitGroup
		for sender := range 4 {
			senders.Go(func() {
				for i := range 200 {
					if err := p.nodes[sender%2].offer(names[i%2], order{Add: 1, Forward: "sink"}); err != nil {
						p.Error(err)
					}
					time.Sleep(time.Millisecond)
				}
			})
		}
		for range 100 {
			p.cut.Store(random.IntN(4) == 0)
			p.place(names[random.IntN(len(names))], random.IntN(2))
		}
		senders.Wait()
		time.Sleep(2 * pollGap)
		require.Equal(p, 800, p.nodes[0].stored("sink").Sum, "seed %d", seed)
	})
}

func TestAnItemWhoseNudgeIsLostIsFoundByPolling(t *testing.T) {
	onPair(t, func(p *pair) {
		p.place("relay", 0)
		p.place("sink", 1)
		p.cut.Store(true)
		require.NoError(p, p.nodes[0].offer("relay", order{Add: 1, Forward: "sink"}))
		require.Zero(p, p.nodes[0].stored("sink").Sum)
		time.Sleep(pollGap)
		require.Equal(p, 1, p.nodes[0].stored("sink").Sum)
	})
}

func TestNoEffectStartsOnceTheLeaseHasLapsed(t *testing.T) {
	onPair(t, func(p *pair) {
		p.place("a", 0)
		node := p.nodes[0]
		require.NoError(p, node.offer("a", order{Job: time.Second}))
		time.Sleep(2 * time.Second)
		node.lapsed.Store(true) // As between a commit and its effect.
		require.NoError(p, node.offer("a", order{Job: time.Second}))
		time.Sleep(2 * time.Second)
		require.Equal(p, 1, node.stored("a").Jobs)
		require.Len(p, node.jobs.starts, 1)
	})
}

func TestACallWaitsForItsShardAndBringsBackItsError(t *testing.T) {
	onPair(t, func(p *pair) {
		time.AfterFunc(5*time.Second, func() { p.place("a", 1) })
		node, err := p.nodes[0].refuse.At(p.Context(), ShardNamed("a"), "a")
		require.Equal(p, 2, node)
		require.ErrorIs(p, err, errTaken)
		require.NotErrorIs(p, err, ErrMoved)
		require.EqualError(p, err, "that is taken: a")

		_, err = p.nodes[0].refuse.At(p.Context(), ShardNamed("nobody's"), "b")
		require.ErrorIs(p, err, ErrMoved)
	})
}
