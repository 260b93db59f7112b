package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// BenchmarkBackup times each verb on a store in which every session has had a turn. Ten
// times the sessions are to take ten times as long at most.
func BenchmarkBackup(b *testing.B) {
	for _, sessions := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(sessions), func(b *testing.B) {
			g := benched(b, echo)
			_, err := g.Complete(b.Context(), holdfasttest.APIMessage{Session: storedSession(0), Text: strings.Repeat("Draft a friendly reply to the landlord. ", 5)}, false)
			require.NoError(b, err)
			require.NoError(b, g.Kill())
			copySession(b, g.Path("state"), sessions)

			timed := func(name string, args ...string) {
				cmd, began := g.Command(b.Context(), args...), time.Now()
				output, err := cmd.CombinedOutput()
				require.NoError(b, err, "%s", output)
				b.ReportMetric(time.Since(began).Seconds(), name+"-s")
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), name+"-cpu-s")
			}
			for round := 0; b.Loop(); round++ {
				file := fmt.Sprint("backup", round)
				timed("create-down", "backup", "create", file+"-down")
				timed("doctor-down", "doctor")
				require.NoError(b, g.Start(b.Context()))
				timed("create-up", "backup", "create", file)
				timed("doctor-up", "doctor")
				require.NoError(b, g.Terminate())
				require.NoError(b, g.Wait(b.Context()))
				timed("verify", "backup", "verify", file)
				timed("restore", "backup", "restore", file, file+"-restored")

				info, err := os.Stat(g.Path(file))
				require.NoError(b, err)
				b.ReportMetric(float64(info.Size())/(1<<20), "file-MiB")
			}
		})
	}
}
