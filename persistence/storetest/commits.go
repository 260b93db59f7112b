package storetest

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

func commitTakesEffectWhole(f *fixture) {
	ann, bob := session("ann"), session("bob")
	first := f.commit(ann, persistence.Commit{
		Snapshot: []byte("one"),
		Send:     []persistence.Envelope{to(ann, "to do")},
		Put:      []persistence.Record{record("old", "gone"), record("old", "replaced")},
	})

	sent := f.commit(ann, persistence.Commit{
		Snapshot: []byte("two"),
		Agenda:   persistence.Agenda{Busy: true},
		Consume:  first,
		Send:     []persistence.Envelope{to(bob, "你好")},
		Delete:   []persistence.Key{persistence.NewKey("gone"), persistence.NewKey("replaced")},
		Put:      []persistence.Record{record("earlier", "replaced"), record("later", "replaced")},
	})

	f.nowAndAfterReopen(func() {
		f.Equal("two", string(f.claim(ann).Snapshot))
		f.Empty(f.inbox(ann))
		f.Equal([]persistence.Item{{ID: sent[0], Body: []byte("你好")}}, f.claim(bob).Inbox)
		f.ElementsMatch([]persistence.Address{ann, bob}, f.unfinished(time.Now()))

		values, err := f.store.Get(f.t.Context(), acme, persistence.NewKey("gone"), persistence.NewKey("replaced"), snapshotKey(ann))
		f.NoError(err)
		f.Equal([][]byte{nil, []byte("later"), []byte("two")}, values)
	})

	f.commit(ann, persistence.Commit{})
	f.Nil(f.claim(ann).Snapshot)
}

func readersSeeWholeCommits(f *fixture) {
	const commits = 200
	ann, bob := session("ann"), session("bob")
	epoch := f.claim(ann).Epoch

	written := make(chan error, 1)
	go func() {
		var err error
		for n := 1; n <= commits && err == nil; n++ {
			count := strconv.Itoa(n)
			err = f.try(persistence.Commit{
				Actor: ann, Epoch: epoch,
				Send: []persistence.Envelope{to(bob, count)},
				Put:  []persistence.Record{record(count, "pair", "a"), record(count, "pair", "b")},
			})
		}
		written <- err
	}()

	for len(written) == 0 {
		values, err := f.store.Get(f.t.Context(), acme, persistence.NewKey("pair", "a"), persistence.NewKey("pair", "b"))
		f.NoError(err)
		f.Equal(values[0], values[1])
		if values[0] == nil {
			continue
		}

		seen, err := strconv.Atoi(string(values[0]))
		f.NoError(err)
		f.GreaterOrEqual(len(f.inbox(bob)), seen, "a record was visible before its commit's item")

		pair := f.scan(acme, persistence.Range{Prefix: persistence.NewKey("pair")})
		f.Len(pair, 2)
		f.Equal(pair[0].Value, pair[1].Value)
	}
	f.NoError(<-written)
}

func callbacksComeInOrder(f *fixture) {
	const senders = 200
	bob := session("bob")

	var reported []persistence.Item // unguarded: callbacks come one at a time
	results := make(chan error, senders)
	for n := range senders {
		name := strconv.Itoa(n)
		c := &persistence.Commit{
			Actor: session(name), Epoch: f.claim(session(name)).Epoch,
			Send: []persistence.Envelope{to(bob, name)},
			Put:  []persistence.Record{record(name, "last")},
		}
		go f.store.Commit(c, func(err error) {
			reported = append(reported, persistence.Item{ID: c.Send[0].ID, Body: []byte(name)})
			results <- err
		})
	}
	for range senders {
		f.NoError(<-results)
	}

	f.Equal(reported, f.inbox(bob))
	f.Equal(reported[senders-1].Body, f.get(acme, persistence.NewKey("last")))
}

func ownCommitsKeepOrder(f *fixture) {
	ann := session("ann")
	epoch := f.claim(ann).Epoch

	var results []<-chan error
	for n, snapshot := range [][]byte{noise(1, 4<<20), []byte("small"), noise(2, 1<<20), []byte("busy"), []byte("last")} {
		agenda := persistence.Agenda{Busy: n%2 == 1}
		results = append(results, f.start(&persistence.Commit{Actor: ann, Epoch: epoch, Snapshot: snapshot, Agenda: agenda}))
	}
	for _, result := range results {
		f.NoError(<-result)
	}

	f.nowAndAfterReopen(func() {
		f.True(bytes.Equal([]byte("last"), f.claim(ann).Snapshot))
		f.Empty(f.unfinished(time.Now()))
	})
}

func badCommitSparesNeighbours(f *fixture) {
	faults := []error{nil, persistence.ErrFenced, nil, persistence.ErrInvalid, nil, persistence.ErrTooLarge}

	var results []<-chan error
	for n := range 10 * len(faults) {
		actor := session(strconv.Itoa(n))
		c := &persistence.Commit{Actor: actor, Epoch: f.claim(actor).Epoch, Snapshot: []byte("kept")}
		switch fault := faults[n%len(faults)]; {
		case errors.Is(fault, persistence.ErrFenced):
			f.claim(actor)
		case errors.Is(fault, persistence.ErrInvalid):
			c.Put = []persistence.Record{record("", "empty")}
		case errors.Is(fault, persistence.ErrTooLarge):
			c.Put = []persistence.Record{record("v", strings.Repeat("k", persistence.KeyBytesMax))}
		}
		results = append(results, f.start(c))
	}

	for n, result := range results {
		fault := faults[n%len(faults)]
		f.ErrorIs(<-result, fault)
		f.Equal(fault == nil, f.claim(session(strconv.Itoa(n))).Snapshot != nil)
	}
}

func buffersBelongToCaller(f *fixture) {
	ann, buffer := session("ann"), []byte("kept")
	f.commit(ann, persistence.Commit{
		Snapshot: buffer,
		Send:     []persistence.Envelope{{Kind: ann.Kind, Name: ann.Name, Body: buffer}},
		Put:      []persistence.Record{{Key: persistence.NewKey("note"), Value: buffer}},
	})
	clear(buffer)

	for range 2 {
		claim := f.claim(ann)
		note := f.scan(acme, persistence.Range{Reverse: true})[0]
		for _, value := range [][]byte{claim.Snapshot, claim.Inbox[0].Body, note.Value, f.get(acme, note.Key)} {
			f.Equal("kept", string(value))
			clear(value)
		}
	}
}
