package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	for _, people := range []int{0, 8} {
		b.Run(fmt.Sprint("people=", people), func(b *testing.B) {
			first, err := build()
			require.NoError(b, err)
			builds, program := []string{harmless.in(b, first), first}, filepath.Join(b.TempDir(), "holdfast")
			require.NoError(b, os.Link(first, program))
			p, err := holdfasttest.NewProcess(b.TempDir(), echo, program)
			require.NoError(b, err)
			defer p.Close()
			require.NoError(b, p.Start(b.Context()))

			var load sync.WaitGroup
			done := make(chan struct{})
			defer load.Wait()
			defer close(done)
			for i := range people {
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
			}
			slices.Sort(downtimes)
			b.ReportMetric(downtimes[len(downtimes)/2]*1000, "ms-down-median")
			b.ReportMetric(slices.Max(downtimes)*1000, "ms-down-worst")
			b.ReportMetric(slices.Max(downtimes)/downtimeTarget, "worst/target")
			require.Less(b, slices.Max(downtimes), downtimeTarget)
		})
	}
}
