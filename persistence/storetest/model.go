package storetest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// model is the contract in its plainest form, for one tenant.
type model struct {
	records map[persistence.Key][]byte
	inboxes map[persistence.Address][]persistence.Item
	agendas map[persistence.Address]persistence.Agenda
}

func (m model) apply(c *persistence.Commit) {
	m.agendas[c.Actor] = c.Agenda
	m.records[snapshotKey(c.Actor)] = c.Snapshot
	for _, key := range c.Delete {
		m.records[key] = nil
	}
	for _, put := range c.Put {
		m.records[put.Key] = put.Value
		if !put.Expires.IsZero() && put.Expires.Before(time.Now()) {
			m.records[put.Key] = nil
		}
	}

	m.inboxes[c.Actor] = slices.DeleteFunc(m.inboxes[c.Actor], func(item persistence.Item) bool {
		return slices.Contains(c.Consume, item.ID)
	})
	for _, sent := range c.Send {
		m.inboxes[c.Receiver(sent)] = append(m.inboxes[c.Receiver(sent)], persistence.Item{ID: sent.ID, Body: sent.Body})
	}
}

func (m model) scan(r persistence.Range) []persistence.Record {
	keys := slices.Sorted(maps.Keys(m.records))
	if r.Reverse {
		slices.Reverse(keys)
	}

	var records []persistence.Record
	for _, key := range keys {
		within := key != r.Prefix && strings.HasPrefix(string(key), string(r.Prefix))
		after := r.After == "" || r.Reverse && key < r.After || !r.Reverse && key > r.After
		if within && after && m.records[key] != nil && (r.Limit == 0 || len(records) < r.Limit) {
			records = append(records, persistence.Record{Key: key, Value: m.records[key]})
		}
	}
	return records
}

func (m model) unfinished(due time.Time) []persistence.Address {
	var actors []persistence.Address
	for _, name := range modelNames {
		actor := session(name)
		agenda := m.agendas[actor]
		if agenda.Busy || len(m.inboxes[actor]) > 0 || !agenda.Wake.IsZero() && !agenda.Wake.After(due) {
			actors = append(actors, actor)
		}
	}
	return actors
}

// dice draws from few names, so that steps collide.
type dice struct{ *rand.Rand }

var modelNames = [...]string{"a", "ab", "b", "\x01", "\xff"}

func (d dice) name() string    { return modelNames[d.IntN(len(modelNames))] }
func (d dice) time() time.Time { return time.Unix(d.Int64N(4), 0) }

func (d dice) key(partsMin, partsMax int) persistence.Key {
	parts := make([]string, partsMin+d.IntN(partsMax-partsMin+1))
	for i := range parts {
		parts[i] = d.name()
	}
	return persistence.NewKey(parts...)
}

func (d dice) value() []byte {
	if d.IntN(40) == 0 {
		return noise(d.Int(), 100_000)
	}
	return noise(d.Int(), 1+d.IntN(40))
}

func (d dice) commit(actor persistence.Address, claim persistence.Claim) *persistence.Commit {
	c := &persistence.Commit{Actor: actor, Epoch: claim.Epoch, Agenda: persistence.Agenda{Busy: d.IntN(3) == 0}}
	if d.IntN(4) > 0 {
		c.Snapshot = d.value()
	}
	if d.IntN(2) == 0 {
		c.Agenda.Wake = d.time()
	}
	for _, item := range claim.Inbox {
		if d.IntN(4) > 0 {
			c.Consume = append(c.Consume, item.ID)
		}
	}

	for range d.IntN(2) {
		c.Send = append(c.Send, to(session(d.name()), string(d.value())))
	}
	for range d.IntN(3) {
		c.Delete = append(c.Delete, d.key(1, 2))
	}
	for range d.IntN(4) {
		expiries := []time.Time{{}, {}, {}, d.time(), time.Now().Add(time.Hour)}
		c.Put = append(c.Put, persistence.Record{Key: d.key(1, 2), Value: d.value(), Expires: expiries[d.IntN(len(expiries))]})
	}
	return c
}

func randomStepsMatchModel(f *fixture) {
	const seed = 20240229
	f.t.Logf("seed %d", seed)
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	m := model{map[persistence.Key][]byte{}, map[persistence.Address][]persistence.Item{}, map[persistence.Address]persistence.Agenda{}}

	for step := range 500 {
		actor := session(d.name())
		claim := f.claim(actor)
		f.Equal(m.records[snapshotKey(actor)], claim.Snapshot, "step %d", step)
		f.Equal(append([]persistence.Item(nil), m.inboxes[actor]...), claim.Inbox, "step %d", step)

		// Several are in flight at once, so that a store may merge them.
		commits, results := make([]*persistence.Commit, 1+d.IntN(3)), []<-chan error(nil)
		for i := range commits {
			commits[i] = d.commit(actor, claim)
			results = append(results, f.start(commits[i]))
		}
		for i, c := range commits {
			f.NoError(<-results[i])
			m.apply(c)
		}
		if d.IntN(40) == 0 {
			f.reopen()
		}

		r := persistence.Range{Prefix: d.key(0, 1), After: d.key(0, 2), Reverse: d.IntN(2) == 0, Limit: d.IntN(5)}
		key, due := d.key(1, 2), d.time()
		f.Equal(m.scan(r), f.scan(acme, r), "step %d: %#v", step, r)
		f.Equal(m.records[key], f.get(acme, key), "step %d", step)
		f.ElementsMatch(m.unfinished(due), f.unfinished(due), "step %d", step)
	}
}
