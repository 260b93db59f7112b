//go:build linux

package cluster

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

// BenchmarkTakeover kills the node that has the bot, under the default lease, while the model is at work on a
// turn in each of 64 chats and 64 API sessions. It times, from the kill, until all are answered.
func BenchmarkTakeover(b *testing.B) {
	const target = 10 * time.Second
	var slowest time.Duration
	for b.Loop() {
		var asked atomic.Int64
		killed := make(chan struct{})
		gateway := newGateway(b, func(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
			asked.Add(1)
			select {
			case <-killed:
			case <-r.Gone:
			}
			return answerAtOnce(r)
		})
		c := startCluster(b, gateway, 3)
		victim, survivor := c.host(persistence.DefaultTenant), c.nodes[0]
		if survivor == victim {
			survivor = c.nodes[1]
		}

		var load errgroup.Group
		load.Go(func() error { return overHTTP(b, 1, survivor.Process) })
		load.Go(func() error { return overTelegram(b, 1, gateway) })
		require.Eventually(b, func() bool { return asked.Load() == 2*sessions }, *patience, time.Millisecond)

		began := time.Now()
		require.NoError(b, victim.Kill())
		close(killed)
		require.NoError(b, load.Wait())
		slowest = max(slowest, time.Since(began))
		gateway.Close()
	}
	b.ReportMetric(slowest.Seconds(), "slowest-s")
	b.ReportMetric(float64(slowest)/float64(target), "slowest/target")
}

// BenchmarkPostgresAgainstBadger compares one gateway on each. The target is 0.3 or more.
func BenchmarkPostgresAgainstBadger(b *testing.B) {
	for _, way := range ways() {
		b.Run(way.name, func(b *testing.B) {
			var badger, postgres time.Duration
			rounds := 0
			for ; b.Loop(); rounds++ {
				badger += timeAlone(b, way)
				postgres += timeAlone(b, way, "HOLDFAST_STORE_URL="+pgtest.URL(b))
			}
			turns := float64(rounds * sessions * turnsEach)
			b.ReportMetric(turns/badger.Seconds(), "badger-turns/s")
			b.ReportMetric(turns/postgres.Seconds(), "postgres-turns/s")
			b.ReportMetric(float64(badger)/float64(postgres), "postgres/badger")
		})
	}
}

func timeAlone(b *testing.B, way way, env ...string) time.Duration {
	gateway := newGateway(b, answerAtOnce)
	defer gateway.Close()
	gateway.Env = append(gateway.Env, env...)
	require.NoError(b, gateway.Start(b.Context()))
	require.NoError(b, way.talk(b, 1, gateway))

	began := time.Now()
	require.NoError(b, way.talk(b, turnsEach, gateway))
	return time.Since(began)
}

// BenchmarkCostPerTurn has the figures for sizing a cluster. Commits per turn should not grow with its nodes.
func BenchmarkCostPerTurn(b *testing.B) {
	for _, way := range ways() {
		var commitsOfOne float64
		for nodes := 1; nodes <= 3; nodes++ {
			b.Run(fmt.Sprintf("%s/nodes=%d", way.name, nodes), func(b *testing.B) {
				c := startCluster(b, newGateway(b, answerAtOnce), nodes)
				require.NoError(b, way.talk(b, 1, c.processes()...))

				turns, before := 0.0, c.readMeters()
				for b.Loop() {
					require.NoError(b, way.talk(b, turnsEach, c.processes()...))
					turns += sessions * turnsEach
				}
				used := c.readMeters().since(before)

				if nodes == 1 {
					commitsOfOne = used.commits / turns
				}
				if commitsOfOne > 0 {
					b.ReportMetric(used.commits/turns/commitsOfOne, "commits/one-node's")
				}
				b.ReportMetric(turns/b.Elapsed().Seconds(), "turns/s")
				used.report(b, turns, "turn")
			})
		}
	}
}

// BenchmarkIdleNodes gives what each of three nodes costs while nobody talks to them.
func BenchmarkIdleNodes(b *testing.B) {
	c := startCluster(b, newGateway(b, answerAtOnce), 3)
	time.Sleep(3 * time.Second) // for the last shards to move

	before := c.readMeters()
	for b.Loop() {
		time.Sleep(10 * time.Second)
	}
	c.readMeters().since(before).report(b, float64(len(c.nodes))*b.Elapsed().Seconds(), "s")
	b.ReportMetric(c.memory(c.nodes[0]), "MiB")
}
