package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
	"github.com/holdfast-gateway/holdfast/internal/bench/stock"
)

// BenchmarkStoredJobs compares a gateway that holds 100,000 jobs, none due, with an empty one.
func BenchmarkStoredJobs(b *testing.B) {
	empty, full := benched(b, echo), benched(b, echo)
	gateway := client.New(config.Client{URL: full.URL, Token: full.Token()})
	require.NoError(b, stock.AddJobs(b.Context(), gateway, 100_000, schedule.Spec{Every: "30d"}))

	for b.Loop() {
		emptyBoot, fullBoot := bootTime(b, empty), bootTime(b, full)
		b.ReportMetric(fullBoot.Seconds()*1000, "boot-ms")
		b.ReportMetric(float64(fullBoot)/float64(emptyBoot), "boot/empty")

		const idle = 10 * time.Second
		time.Sleep(idle) // for Badger to finish what the boot began
		emptyBefore, fullBefore := cpuTime(b, empty), cpuTime(b, full)
		time.Sleep(idle)
		emptyCPU, fullCPU := cpuTime(b, empty)-emptyBefore, cpuTime(b, full)-fullBefore
		b.ReportMetric(100*float64(fullCPU)/float64(idle), "idle-cpu-%")
		b.ReportMetric(float64(fullCPU)/float64(emptyCPU), "idle-cpu/empty")
	}
}

func benched(b *testing.B, script func(*holdfasttest.ModelRequest) holdfasttest.ModelReply, env ...string) *holdfasttest.Process {
	path, err := build()
	require.NoError(b, err)
	p, err := holdfasttest.NewProcess(b.TempDir(), script, path)
	require.NoError(b, err)
	b.Cleanup(p.Close)
	p.Env = env
	require.NoError(b, p.Start(b.Context()))
	return p
}

// bootTime returns the median time from the start of a process, after a kill, to its being ready.
func bootTime(b *testing.B, p *holdfasttest.Process) time.Duration {
	times := make([]time.Duration, 9)
	for i := range times {
		require.NoError(b, p.Kill())
		began := time.Now()
		require.NoError(b, p.Start(b.Context()))
		times[i] = time.Since(began)
	}
	return gauge.Quantile(times, 0.5)
}

func cpuTime(b *testing.B, p *holdfasttest.Process) time.Duration {
	used, err := gauge.CPU(p.PID())
	require.NoError(b, err)
	return used
}
