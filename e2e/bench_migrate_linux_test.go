package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

// BenchmarkMigrate moves a store in which every session has had a turn to PostgreSQL, and back.
// Ten times the sessions are to take ten times as long at most.
func BenchmarkMigrate(b *testing.B) {
	for _, sessions := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(sessions), func(b *testing.B) {
			g := benched(b, echo)
			_, err := g.Complete(b.Context(), holdfasttest.APIMessage{Session: storedSession(0), Text: strings.Repeat("Draft a friendly reply to the landlord. ", 5)}, false)
			require.NoError(b, err)
			require.NoError(b, g.Kill())
			copySession(b, g.Path("state"), sessions)

			for b.Loop() {
				g.Env = []string{"HOLDFAST_STORE_URL=" + pgtest.URL(b)}
				for _, to := range []string{"postgres", "badger"} {
					cmd, began := g.Command(b.Context(), "store", "migrate", "--json", "--to", to), time.Now()
					output, err := cmd.CombinedOutput()
					require.NoError(b, err, "%s", output)
					b.ReportMetric(time.Since(began).Seconds(), "to-"+to+"-s")
					b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "to-"+to+"-cpu-s")
					b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "to-"+to+"-MiB")

					var moved stores.Moved
					require.NoError(b, json.Unmarshal(output, &moved))
					b.ReportMetric(float64(moved.Records), "records")
				}
			}
		})
	}
}
