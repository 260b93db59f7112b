package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
	"github.com/holdfast-gateway/holdfast/internal/bench/stock"
)

// BenchmarkStoredSessions compares a gateway that holds 1,000,000 sessions with one that holds one.
// It is to boot within twice the time, in about the same heap.
func BenchmarkStoredSessions(b *testing.B) {
	const sessions = 1_000_000
	recall := func(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		return holdfasttest.ModelReply{Text: fmt.Sprint("I have read ", len(r.Messages)-1)}
	}
	empty, full := benched(b, recall), benched(b, recall)
	talk := func(p *holdfasttest.Process, session int) string {
		answer, err := p.Complete(b.Context(), holdfasttest.APIMessage{Session: storedSession(session), Text: "hello"}, false)
		require.NoError(b, err)
		return answer.Text
	}
	stop := func(p *holdfasttest.Process) error {
		require.NoError(b, p.Terminate())
		return p.Wait(b.Context())
	}

	require.Equal(b, "I have read 1", talk(full, 0))
	require.NoError(b, stop(full))
	copySession(b, full.Path("state"), sessions)
	require.NoError(b, full.Start(b.Context()))
	for _, session := range []int{1, sessions / 2, sessions - 1} {
		require.Equal(b, "I have read 3", talk(full, session))
	}

	for b.Loop() {
		for after, end := range map[string]func(*holdfasttest.Process) error{"stop": stop, "kill": (*holdfasttest.Process).Kill} {
			var boots, cpus, heaps [2][]float64
			for range 9 {
				time.Sleep(1500 * time.Millisecond) // Badger starts to compact after a second, and shorter lives leave that to a boot.
				for i, p := range []*holdfasttest.Process{empty, full} {
					talk(p, 0) // So that there is something to recover.
					require.NoError(b, end(p))
					began := time.Now()
					require.NoError(b, p.Start(b.Context()))
					boots[i] = append(boots[i], time.Since(began).Seconds()*1000)
					cpus[i] = append(cpus[i], cpuTime(b, p).Seconds()*1000)
					heaps[i] = append(heaps[i], heapOf(b, p))
				}
			}
			for name, samples := range map[string][2][]float64{"boot-ms": boots, "boot-cpu-ms": cpus, "heap-MiB": heaps} {
				b.ReportMetric(quantile(samples[1], 0.5), after+"-"+name)
				b.ReportMetric(quantile(samples[1], 0.5)/quantile(samples[0], 0.5), after+"-"+name+"/empty")
			}
		}
	}
}

func storedSession(n int) string { return stock.Session(n) }

func copySession(b *testing.B, stateDir string, count int) {
	require.NoError(b, stock.CopySession(b.Context(), stateDir, count))
}

// heapOf returns the MiB of a gateway's heap, with any garbage.
func heapOf(b *testing.B, p *holdfasttest.Process) float64 {
	_, metrics, err := p.Request(b.Context(), http.MethodGet, "/metrics", bearing(p.Token()), nil)
	require.NoError(b, err)
	return numberAfter(b, metrics, "go_memstats_heap_alloc_bytes ") / (1 << 20)
}

func quantile(samples []float64, q float64) float64 { return gauge.Quantile(samples, q) }
