package storetest

import (
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

func inboxesKeepOrder(f *fixture) {
	ann, bob := session("ann"), session("bob")

	var want []persistence.Item
	var last persistence.ItemID
	for range 3 {
		ids := f.commit(ann, persistence.Commit{Send: []persistence.Envelope{
			to(bob, "first"), to(session("bobby"), "another's"), to(bob, ""), to(bob, "third"),
		}})
		for _, id := range ids {
			f.Greater(id, last)
			last = id
		}

		want = append(want,
			persistence.Item{ID: ids[0], Body: []byte("first")},
			persistence.Item{ID: ids[2]},
			persistence.Item{ID: ids[3], Body: []byte("third")})
		f.nowAndAfterReopen(func() { f.Equal(want, f.inbox(bob)) })
	}
}

func itemsAreConsumedByID(f *fixture) {
	ann, bob := session("ann"), session("bob")
	ids := f.commit(ann, persistence.Commit{Send: []persistence.Envelope{to(bob, "1"), to(bob, "2"), to(bob, "3"), to(ann, "4")}})

	// Ids that are repeated, unknown or another's are passed over.
	busy := persistence.Agenda{Busy: true}
	f.commit(bob, persistence.Commit{Agenda: busy})
	f.commit(bob, persistence.Commit{Agenda: busy, Consume: []persistence.ItemID{ids[1], ids[1], ids[3], 0, ids[3] + 1, ids[3] + 2}})
	f.nowAndAfterReopen(func() {
		f.Equal([]persistence.Item{{ID: ids[0], Body: []byte("1")}, {ID: ids[2], Body: []byte("3")}}, f.inbox(bob))
		f.Len(f.inbox(ann), 1)
	})

	f.commit(ann, persistence.Commit{Consume: ids})
	f.commit(bob, persistence.Commit{Agenda: busy, Consume: ids})
	f.reopen()
	f.Empty(f.inbox(bob))
	f.Equal([]persistence.Address{bob}, f.unfinished(time.Now()))
	f.Greater(f.commit(ann, persistence.Commit{Send: []persistence.Envelope{to(bob, "5")}})[0], ids[3])
}

func unfinishedFollowsWork(f *fixture) {
	noon := time.Date(2030, 1, 1, 12, 0, 0, 500, time.FixedZone("east", 8*3600))
	distant := time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)
	busy, sleeper, late, mailed, all := session("busy"), session("sleeper"), session("late"), session("mailed"), session("all")

	f.commit(session("idle"), persistence.Commit{Snapshot: []byte("done"), Send: []persistence.Envelope{to(mailed, "1"), to(all, "2"), to(all, "3")}})
	f.commit(busy, persistence.Commit{Agenda: persistence.Agenda{Busy: true}})
	f.commit(sleeper, persistence.Commit{Agenda: persistence.Agenda{Wake: noon}})
	f.commit(late, persistence.Commit{Agenda: persistence.Agenda{Wake: distant}})
	f.commit(all, persistence.Commit{Agenda: persistence.Agenda{Busy: true, Wake: noon}})
	f.nowAndAfterReopen(func() {
		f.ElementsMatch([]persistence.Address{busy, mailed, all}, f.unfinished(noon.Add(-time.Nanosecond)))
		f.ElementsMatch([]persistence.Address{busy, mailed, all, sleeper}, f.unfinished(noon))
		f.ElementsMatch([]persistence.Address{busy, mailed, all, sleeper, late}, f.unfinished(distant))
	})

	f.commit(busy, persistence.Commit{})
	f.commit(sleeper, persistence.Commit{Agenda: persistence.Agenda{Wake: distant}})
	f.commit(late, persistence.Commit{})
	f.commit(all, persistence.Commit{})
	f.commit(mailed, persistence.Commit{Consume: []persistence.ItemID{f.inbox(mailed)[0].ID}})
	f.nowAndAfterReopen(func() {
		f.ElementsMatch([]persistence.Address{all}, f.unfinished(noon))
		f.ElementsMatch([]persistence.Address{all, sleeper}, f.unfinished(distant))
	})
}

func wakeIsFoundWhereverItMoves(f *fixture) {
	ann := session("ann")
	for _, seconds := range []int64{1000, 5000, 10, -10, 1 << 40, 20} {
		wake := time.Unix(seconds, 0)
		f.commit(ann, persistence.Commit{Agenda: persistence.Agenda{Wake: wake}})
		f.nowAndAfterReopen(func() {
			f.Empty(f.unfinished(wake.Add(-time.Nanosecond)))
			f.Equal([]persistence.Address{ann}, f.unfinished(wake))
		})
	}

	f.commit(ann, persistence.Commit{})
	f.nowAndAfterReopen(func() { f.Empty(f.unfinished(time.Unix(1<<41, 0))) })
}
