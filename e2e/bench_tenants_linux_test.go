package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

const benchAnswer = "Here is your answer."

// BenchmarkIdleTenants measures 1,000 tenants that each poll a bot: once they are applied, after
// a kill, and after a turn of each. They are to idle in under 200 MiB.
func BenchmarkIdleTenants(b *testing.B) {
	const tenants, rest = 1000, 8 * time.Second
	for b.Loop() {
		var keys sync.Map
		l := newLandlord(b, tenants, func(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
			keys.Store(r.Key, true)
			return holdfasttest.ModelReply{Text: benchAnswer}
		})
		emptyBoot, empty := bootTime(b, l.Process), memoryOf(b, l.Process, "VmRSS")

		began := time.Now()
		l.applyAll()
		b.ReportMetric(time.Since(began).Seconds()*1000, "apply-ms")
		b.ReportMetric(cpuTime(b, l.Process).Seconds()*1000, "apply-cpu-ms")
		time.Sleep(rest)
		b.ReportMetric(memoryOf(b, l.Process, "VmRSS"), "applied-MiB")

		require.NoError(b, l.Kill())
		polling := l.expectPolls()
		began = time.Now()
		require.NoError(b, l.Start(b.Context()))
		b.ReportMetric(float64(time.Since(began))/float64(emptyBoot), "boot/empty")
		answer, err := l.Complete(b.Context(), holdfasttest.APIMessage{Session: "first", Text: "hello"}, false)
		require.NoError(b, err)
		require.Equal(b, benchAnswer, answer.Text)
		b.ReportMetric(time.Since(began).Seconds()*1000, "default-answers-ms")
		polling.await(b)
		b.ReportMetric(time.Since(began).Seconds()*1000, "all-poll-ms")
		b.ReportMetric(cpuTime(b, l.Process).Seconds()*1000, "all-poll-cpu-ms")

		time.Sleep(rest)
		before := cpuTime(b, l.Process)
		time.Sleep(rest)
		b.ReportMetric(100*float64(cpuTime(b, l.Process)-before)/float64(rest), "idle-cpu-%")
		restarted := memoryOf(b, l.Process, "VmRSS")
		b.ReportMetric(restarted, "restarted-MiB")
		b.ReportMetric((restarted-empty)*1024/tenants, "KiB/tenant")

		replies := expectReplies(l.bots, benchAnswer, tenants)
		for _, bot := range l.bots {
			bot.Say(alice, "hello")
		}
		replies.await(b)
		time.Sleep(rest)
		b.ReportMetric(memoryOf(b, l.Process, "VmRSS"), "after-turns-MiB")
		for n := range tenants {
			_, used := keys.Load(modelKeyOf(n))
			require.True(b, used, "%s did not use its own key", hostedName(n))
		}
	}
}

// BenchmarkTurnsInFlight kills a gateway while 10,000 chats of 1,000 tenants wait for the model. They are to
// fit in 1 GiB, and to have their answers within 15 s of the start of the next process.
func BenchmarkTurnsInFlight(b *testing.B) {
	for b.Loop() {
		resumeTurns(b, 1000)
	}
}

func resumeTurns(b *testing.B, tenants int) {
	const turns = 10_000
	var killed atomic.Bool
	asked := newCountdown("model requests", turns)
	l := newLandlord(b, tenants, func(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		if !killed.Load() {
			asked.count()
			<-r.Gone
		}
		return holdfasttest.ModelReply{Text: benchAnswer}
	}, fmt.Sprint("HOLDFAST_LIMITS_CONCURRENT_TURNS=", turns))
	l.applyAll()
	bots := l.bots

	for chat := range turns {
		bots[chat%len(bots)].Say(int64(chat+1), "hello")
	}
	asked.await(b)
	b.ReportMetric(memoryOf(b, l.Process, "VmHWM"), "in-flight-peak-MiB")
	require.NoError(b, l.Kill())
	killed.Store(true)

	replies := expectReplies(bots, benchAnswer, turns)
	began := time.Now()
	require.NoError(b, l.Start(b.Context()))
	replies.await(b)
	b.ReportMetric(time.Since(began).Seconds()*1000, "answered-ms")
	b.ReportMetric(cpuTime(b, l.Process).Seconds()*1000, "answered-cpu-ms")
	b.ReportMetric(memoryOf(b, l.Process, "VmHWM"), "resume-peak-MiB")
	for chat := range turns {
		heard := bots[chat%len(bots)].Texts(int64(chat + 1)) // A slow resume is announced.
		require.Equal(b, 1, strings.Count(strings.Join(heard, "\n"), benchAnswer), "chat %d heard %q", chat+1, heard)
	}
}
