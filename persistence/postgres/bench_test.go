package postgres

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

// turn is what a session asks of a store for one message: a claim, two reads and two commits.
func turn(s persistence.Store, n int64, payload []byte) error {
	ctx, actor := context.Background(), session(strconv.FormatInt(n%5000, 10))
	claim, err := s.Claim(ctx, actor)
	if err != nil {
		return err
	}
	defer s.Release(actor, claim.Epoch)

	var consume []persistence.ItemID
	for step := range int64(2) {
		key := persistence.NewKey("entry", actor.Name, persistence.Number(uint64(2*n+step)))
		if _, err := s.Get(ctx, actor.Tenant, key); err != nil {
			return err
		}
		c := &persistence.Commit{
			Actor: actor, Epoch: claim.Epoch, Snapshot: payload, Agenda: persistence.Agenda{Busy: step == 0}, Consume: consume,
			Put: []persistence.Record{{Key: key, Value: payload[:200]}},
		}
		if step == 0 {
			c.Send = []persistence.Envelope{{Kind: actor.Kind, Name: actor.Name, Body: payload[:200]}}
		}
		if err := <-start(s, c); err != nil {
			return err
		}
		for _, sent := range c.Send {
			consume = append(consume, sent.ID)
		}
	}
	return nil
}

func turnsPerSecond(b *testing.B, s persistence.Store, sessions int) float64 {
	payload, began := bytes.Repeat([]byte("x"), 400), time.Now()
	var taken atomic.Int64
	var running errgroup.Group
	for range sessions {
		running.Go(func() (err error) {
			for n := taken.Add(1); n <= int64(b.N) && err == nil; n = taken.Add(1) {
				err = turn(s, n, payload)
			}
			return err
		})
	}
	require.NoError(b, running.Wait())
	return float64(b.N) / time.Since(began).Seconds()
}

// BenchmarkTurns has the store alone, with none of a gateway's other work, beside Badger.
func BenchmarkTurns(b *testing.B) {
	for _, sessions := range []int{1, 64, 1024} {
		b.Run(fmt.Sprintf("sessions=%d", sessions), func(b *testing.B) {
			embedded, err := badger.Open(b.TempDir(), quietLog())
			require.NoError(b, err)
			theirs := turnsPerSecond(b, embedded, sessions)
			require.NoError(b, embedded.Close())

			s := own(b, pgtest.URL(b))
			b.ResetTimer()
			ours := turnsPerSecond(b, s, sessions)
			b.ReportMetric(ours, "turns/s")
			b.ReportMetric(ours/theirs, "x-badger")
			b.ReportMetric(float64(2*b.N)/transactions(b, s), "commits/txn")
		})
	}
}

// BenchmarkTurnsDuringADump has a snapshot open, so that the server can clear away no dead row.
func BenchmarkTurnsDuringADump(b *testing.B) {
	s := own(b, pgtest.URL(b))
	require.NoError(b, turn(s, 0, make([]byte, 400)))
	for _, err := range s.DumpAll(b.Context()) {
		require.NoError(b, err)
		b.ResetTimer()
		b.ReportMetric(turnsPerSecond(b, s, 64), "turns/s")
		break
	}
}

func BenchmarkLoad(b *testing.B) {
	s, value := own(b, pgtest.URL(b)), bytes.Repeat([]byte("x"), 400)
	b.ResetTimer()
	require.NoError(b, s.Load(b.Context(), "acme", func(yield func(persistence.Entry, error) bool) {
		for n := range uint64(b.N) {
			if !yield(persistence.Entry{Sort: persistence.RecordEntry, Key: persistence.NewKey("entry", persistence.Number(n)), Value: value}, nil) {
				return
			}
		}
	}))
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "records/s")
}
