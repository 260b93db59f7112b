package storetest

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// noise returns bytes that differ from place to place and from seed to seed.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data[:min(size, 65521)]) // It cannot fail.
	for filled := 65521; filled < size; filled *= 2 {
		copy(data[filled:], data[:filled])
	}
	return data
}

// allRefused checks that each commit fails and leaves nothing behind.
func (f *fixture) allRefused(want error, commits ...persistence.Commit) {
	ann := session("ann")
	for n, c := range commits {
		c.Actor, c.Epoch, c.Agenda = ann, f.claim(ann).Epoch, persistence.Agenda{Busy: true}
		c.Put = append(c.Put, record("fine", "note"))
		f.ErrorIs(f.try(c), want, "commit %d", n)
	}
	f.Empty(f.scan(acme, persistence.Range{}))
	f.Empty(f.unfinished(time.Now()))
}

func commitsPastLimitsChangeNothing(f *fixture) {
	tooBig, long := make([]byte, persistence.ValueBytesMax+1), strings.Repeat("n", persistence.KeyBytesMax)
	biggest := persistence.Record{Key: persistence.NewKey("big"), Value: tooBig[1:]}

	f.allRefused(persistence.ErrTooLarge,
		persistence.Commit{Snapshot: tooBig},
		persistence.Commit{Send: []persistence.Envelope{{Kind: "session", Name: "bob", Body: tooBig}}},
		persistence.Commit{Put: []persistence.Record{{Key: biggest.Key, Value: tooBig}}},
		persistence.Commit{Put: slices.Repeat([]persistence.Record{biggest}, persistence.CommitBytesMax/persistence.ValueBytesMax)},
		persistence.Commit{Consume: make([]persistence.ItemID, persistence.CommitWritesMax)},
		persistence.Commit{Put: []persistence.Record{record("v", long)}},
		persistence.Commit{Send: []persistence.Envelope{to(session(long), "body")}},
	)

	_, err := f.store.Claim(f.t.Context(), session(long))
	f.ErrorIs(err, persistence.ErrTooLarge)
}

func widestCommitFits(f *fixture) {
	ann := session(strings.Repeat("n", persistence.KeyBytesMax-len(acme)-len("session")))
	c := persistence.Commit{Snapshot: []byte("wide")}
	for n := range persistence.CommitWritesMax / 2 {
		number := persistence.Number(uint64(n))
		padding := strings.Repeat("k", persistence.KeyBytesMax-len(persistence.NewKey("wide", number, "")))
		c.Put = append(c.Put, record(strings.Repeat(number, 20), "wide", number, padding))
		c.Send = append(c.Send, to(ann, number))
	}
	ids := f.commit(ann, c)

	f.reopen()
	f.True(reflect.DeepEqual(c.Put, f.scan(acme, persistence.Range{Prefix: persistence.NewKey("wide")})))
	claim := f.claim(ann)
	f.Equal("wide", string(claim.Snapshot))
	f.Len(claim.Inbox, len(ids))
	for n, item := range claim.Inbox {
		f.Equal(persistence.Item{ID: ids[n], Body: c.Send[n].Body}, item)
	}
}

func bigValuesComeBack(f *fixture) {
	ann := session("ann")
	c := persistence.Commit{
		Snapshot: noise(1, 2<<20),
		Send:     []persistence.Envelope{{Kind: ann.Kind, Name: ann.Name, Body: noise(2, 5<<20)}, to(ann, "small")},
	}
	for n, size := range []int{persistence.ValueBytesMax, 1, 64<<10 - 1, 64 << 10, 64<<10 + 1, 1 << 20, 1<<20 + 1} {
		c.Put = append(c.Put, persistence.Record{Key: persistence.NewKey("big", strconv.Itoa(n)), Value: noise(n, size)})
	}
	f.commit(ann, c)

	f.nowAndAfterReopen(func() {
		claim := f.claim(ann)
		f.True(bytes.Equal(c.Snapshot, claim.Snapshot))
		f.True(bytes.Equal(c.Send[0].Body, claim.Inbox[0].Body))
		f.Equal("small", string(claim.Inbox[1].Body))
		f.True(bytes.Equal(c.Put[5].Value, f.get(acme, c.Put[5].Key)))
		f.True(reflect.DeepEqual(c.Put, f.scan(acme, persistence.Range{Prefix: persistence.NewKey("big")})))
	})
}
