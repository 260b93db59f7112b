package e2e

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// bench is a gateway whose turns are measured.
type bench struct {
	*holdfasttest.Process
	b        *testing.B
	sessions int
}

// turnCost is what one turn took.
type turnCost struct{ time time.Duration }

// turn has a new session's model give those replies, and then answer with the last result, which must hold a text.
func (g *bench) turn(want string, replies ...holdfasttest.ModelReply) turnCost {
	var requests atomic.Int64
	g.Model.Play(func(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		last := request.Last().Text
		request.Body, request.Messages = nil, nil // The fake keeps every request.
		if n := int(requests.Add(1)); n <= len(replies) {
			return replies[n-1]
		}
		return holdfasttest.ModelReply{Text: last[:min(len(last), 200)]}
	})
	g.sessions++

	began := time.Now()
	answer, err := g.Complete(g.b.Context(), holdfasttest.APIMessage{Session: fmt.Sprint("s", g.sessions), Text: "Go."}, false)
	took := time.Since(began)
	require.NoError(g.b, err)
	require.Contains(g.b, answer.Text, want)
	return turnCost{time: took}
}

// compare takes some kinds of turn in rotation, and returns the median of each.
func (g *bench) compare(rounds int, kinds ...func() turnCost) (medians []turnCost) {
	costs := make([][]turnCost, len(kinds))
	for range rounds {
		for i, turn := range kinds {
			costs[i] = append(costs[i], turn())
		}
	}
	for _, all := range costs {
		slices.SortFunc(all, func(a, b turnCost) int { return int(a.time - b.time) })
		medians = append(medians, all[len(all)/2])
	}
	return medians
}

func (g *bench) reportTime(name string, took time.Duration) {
	g.b.ReportMetric(took.Seconds()*1000, name+"-ms")
}

func inOneBatch(replies []holdfasttest.ModelReply) (batch holdfasttest.ModelReply) {
	for _, reply := range replies {
		batch.Calls = append(batch.Calls, reply.Calls...)
	}
	return batch
}
