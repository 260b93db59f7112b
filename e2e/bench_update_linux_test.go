package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/update"
)

// downtimeTarget is in seconds.
const downtimeTarget = 1.0

// BenchmarkUpdate goes back and forth between two builds, while people chat and call without a pause.
func BenchmarkUpdate(b *testing.B) {
	for _, size := range []struct{ sessions, people int }{{0, 0}, {0, 8}, {10_000, 8}, {100_000, 8}} {
		b.Run(fmt.Sprintf("sessions=%d/people=%d", size.sessions, size.people), func(b *testing.B) {
			first, err := build()
			require.NoError(b, err)
			builds, program := []string{harmless.in(b, first), first}, filepath.Join(b.TempDir(), "holdfast")
			require.NoError(b, os.Link(first, program))
			p, err := holdfasttest.NewProcess(b.TempDir(), echo, program)
			require.NoError(b, err)
			defer p.Close()
			require.NoError(b, p.Start(b.Context()))
			if size.sessions > 0 {
				fillWithSessions(b, p, size.sessions)
			}

			var load sync.WaitGroup
			done := make(chan struct{})
			defer load.Wait()
			defer close(done)
			for i := range size.people {
				load.Go(func() {
					if _, err := (&gateway{Process: p, ctx: b.Context()}).chatAndCall(int64(i+1), done); err != nil {
						b.Error(err)
					}
				})
			}

			var downtimes []float64
			for b.Loop() {
				output, err := p.Command(b.Context(), "update", "--json", "--from", builds[len(downtimes)%2]).Output()
				require.NoError(b, err, "%s", output)
				var record update.Record
				require.NoError(b, json.Unmarshal(output, &record))
				require.Equal(b, update.Updated, record.Outcome)
				downtimes = append(downtimes, record.Downtime)
				canary := slices.IndexFunc(record.Checks, func(c update.Check) bool { return c.Name == "canary" })
				b.ReportMetric(float64(record.Checks[canary].Millis), "ms-canary")
			}
			slices.Sort(downtimes)
			b.ReportMetric(downtimes[len(downtimes)/2]*1000, "ms-down-median")
			b.ReportMetric(slices.Max(downtimes)*1000, "ms-down-worst")
			b.ReportMetric(slices.Max(downtimes)/downtimeTarget, "worst/target")
			require.Less(b, slices.Max(downtimes), downtimeTarget)
		})
	}
}

// fillWithSessions restarts a new gateway on a store in which each session has had a turn.
func fillWithSessions(b *testing.B, p *holdfasttest.Process, count int) {
	_, err := p.Complete(b.Context(), holdfasttest.APIMessage{Session: storedSession(0), Text: strings.Repeat("Draft a friendly reply to the landlord. ", 5)}, false)
	require.NoError(b, err)
	require.NoError(b, p.Kill())
	copySession(b, p.Path("state"), count)
	require.NoError(b, p.Start(b.Context()))
}
