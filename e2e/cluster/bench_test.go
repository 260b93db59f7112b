//go:build linux

package cluster

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkCostPerTurn has the figures for sizing a cluster. Commits per turn should not grow with its nodes.
func BenchmarkCostPerTurn(b *testing.B) {
	for _, way := range ways() {
		var commitsOfOne float64
		for nodes := 1; nodes <= 3; nodes++ {
			b.Run(fmt.Sprintf("%s/nodes=%d", way.name, nodes), func(b *testing.B) {
				c := startCluster(b, newGateway(b), nodes)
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
	c := startCluster(b, newGateway(b), 3)
	time.Sleep(3 * time.Second) // for the last shards to move

	before := c.readMeters()
	for b.Loop() {
		time.Sleep(10 * time.Second)
	}
	c.readMeters().since(before).report(b, float64(len(c.nodes))*b.Elapsed().Seconds(), "s")
	b.ReportMetric(c.memory(c.nodes[0]), "MiB")
}
