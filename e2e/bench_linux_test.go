package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/e2e/internal/rig"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// BenchmarkStoredJobs compares a gateway that holds 100,000 jobs, none due, with an empty one.
func BenchmarkStoredJobs(b *testing.B) {
	empty, full := benched(b, echo), benched(b, echo)
	addJobs(b, full, 100_000, schedule.Spec{Every: "30d"})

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

// BenchmarkJobsDueAtOnce times, from their slot, until the model has heard from the last of them.
func BenchmarkJobsDueAtOnce(b *testing.B) {
	for _, jobs := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			for b.Loop() {
				var started sync.WaitGroup
				started.Add(jobs)
				p := benched(b, func(*holdfasttest.ModelRequest) holdfasttest.ModelReply {
					started.Done()
					return holdfasttest.ModelReply{Text: "Here is your reminder."}
				})

				due := time.Now().Add(3*time.Second + time.Duration(jobs)*time.Millisecond).Truncate(time.Second)
				addJobs(b, p, jobs, schedule.Spec{At: due.Format(time.RFC3339)})
				require.NoError(b, p.Kill()) // So that none of them is in memory.
				require.NoError(b, p.Start(b.Context()))
				require.True(b, time.Now().Before(due), "the jobs took too long to add")

				started.Wait()
				b.ReportMetric(time.Since(due).Seconds()*1000, "last-start-ms")
			}
		})
	}
}

// BenchmarkParentsAfterAKill kills a gateway whose parents each wait for five subagents.
// It times, from the start of the next process, until every parent has answered its chat.
func BenchmarkParentsAfterAKill(b *testing.B) {
	const children, summary = 5, "They were cut short."
	for _, parents := range []int{100, 1000} {
		b.Run(fmt.Sprint(parents), func(b *testing.B) {
			for b.Loop() {
				var working sync.WaitGroup
				working.Add(parents * children)
				p := benched(b, delegating(children, &working, summary), fmt.Sprint("HOLDFAST_LIMITS_CONCURRENT_TURNS=", parents*(children+1)))

				var answered, waiting sync.WaitGroup
				answered.Add(parents)
				waiting.Add(parents)
				p.Telegram.After(func(call holdfasttest.TelegramCall) bool {
					if call.Text == summary {
						answered.Done()
					} else if strings.Contains(call.Text, "will be back") {
						waiting.Done()
					}
					return false
				})
				for chat := range parents {
					p.Telegram.Say(int64(chat+1), "delegate")
				}
				working.Wait()
				waiting.Wait()
				require.NoError(b, p.Kill())

				began := time.Now()
				require.NoError(b, p.Start(b.Context()))
				answered.Wait()
				b.ReportMetric(time.Since(began).Seconds()*1000, "settled-ms")
			}
		})
	}
}

// delegating is a model whose subagents never finish, and whose parents sum up once they hear so.
func delegating(children int, working *sync.WaitGroup, summary string) func(*holdfasttest.ModelRequest) holdfasttest.ModelReply {
	spawn := holdfasttest.ModelCall{Name: "sessions_spawn", Arguments: `{"task":"toil"}`}
	return func(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		switch text := r.LastUserText(); {
		case strings.HasSuffix(text, "delegate"):
			return holdfasttest.ModelReply{Calls: append(slices.Repeat([]holdfasttest.ModelCall{spawn}, children), holdfasttest.ModelCall{Name: "sessions_yield", Arguments: "{}"})}
		case strings.Count(text, "interrupted") < children:
			working.Done()
			<-r.Gone
		}
		return holdfasttest.ModelReply{Text: summary}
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

// addJobs gives each job a session of its own.
func addJobs(b *testing.B, p *holdfasttest.Process, count int, when schedule.Spec) {
	gateway := client.New(config.Client{URL: p.URL, Token: p.Token()})
	var added atomic.Int64
	var callers sync.WaitGroup
	for range 32 {
		callers.Go(func() {
			for n := added.Add(1); n <= int64(count); n = added.Add(1) {
				_, err := gateway.AddJob(b.Context(), api.NewJob{Session: fmt.Sprint("s", n), Spec: cron.Spec{Spec: when, Message: "Remind me."}})
				if !assert.NoError(b, err) {
					return
				}
			}
		})
	}
	callers.Wait()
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
	slices.Sort(times)
	return times[len(times)/2]
}

func cpuTime(b *testing.B, p *holdfasttest.Process) time.Duration {
	used, err := rig.CPUTime(p.PID())
	require.NoError(b, err)
	return used
}
