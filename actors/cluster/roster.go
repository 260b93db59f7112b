package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// rosterGap is how long a change that nobody announces, such as the end of a dead node's lease, goes unseen.
const rosterGap = 500 * time.Millisecond

// reading is a roster that is no older than at.
type reading struct {
	persistence.Roster
	at time.Time
}

// followRoster is apart from the steward, so that routing stays current while that is busy.
func (l *life) followRoster(ctx context.Context) {
	tick := time.NewTicker(rosterGap)
	defer tick.Stop()
	for failing := false; ; {
		select {
		case <-tick.C:
		case <-l.stale:
		case <-ctx.Done():
			return
		}
		err := l.readRoster(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			l.log.WithError(err).Warn("routing by the last roster until the next can be read")
		}
		failing = err != nil
	}
}

func (l *life) readRoster(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, l.storePatience())
	defer cancel()
	r := &reading{at: time.Now()}
	if r.Roster, err = l.store.Roster(ctx); err != nil {
		return fmt.Errorf("read the roster: %w", err)
	}
	l.route(r)
	l.steward.latest.Store(r)
	l.steward.due.raise()
	return nil
}

// route publishes a roster that says something new, with a link to each other node in it.
func (l *life) route(r *reading) {
	old := l.view.Load()
	var others []persistence.NodeID
	links := map[persistence.NodeID]*link{}
	for _, peer := range r.Nodes {
		if peer.ID == l.lease.ID() {
			continue
		}
		others = append(others, peer.ID)
		if links[peer.ID] = old.links[peer.ID]; links[peer.ID] == nil {
			links[peer.ID] = newLink(l, peer)
		}
	}
	if r.Holders == old.holders && slices.Equal(others, old.others) {
		return
	}
	l.publish(func(v *view) { v.holders, v.others, v.links = r.Holders, others, links })

	// A link starts only now that the reply to its first beat can be routed.
	for id, k := range links {
		if old.links[id] == nil {
			k.log.WithFields(logrus.Fields{"address": k.peer.Address, "version": k.peer.Version}).Info("a node is in the cluster")
			go k.keep()
		}
	}
	for id, k := range old.links {
		if links[id] == nil {
			k.log.Info("a node has left the cluster")
			k.close()
		}
	}
}

// announce has every node read the roster, after this one has changed it.
func (l *life) announce() {
	l.stale.raise()
	for _, k := range l.view.Load().links {
		k.announce()
	}
}

// receive takes what remoting brings for this life.
func (l *life) receive(data []byte) {
	f, ok := parseFrame(data)
	if !ok {
		return
	}
	if k := l.view.Load().links[f.from]; k != nil && k.life == l {
		k.receive(f)
	} else {
		l.stale.raise() // It may have only just joined.
	}
}
