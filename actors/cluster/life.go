package cluster

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// fallPatience is how long work may go on at a node that has fallen out of the membership.
	fallPatience = 1500 * time.Millisecond
	// partingPatience bounds each courtesy at the end of a life. What it would have ended runs out by itself.
	partingPatience = time.Second
)

// life is a node's time under one identity and one lease.
type life struct {
	*node
	host       actors.Host
	membership *membership
	lease      persistence.Lease
	steward    *steward

	// stale asks for the roster to be read now.
	stale signal
}

// signal wakes one goroutine. Those that come while it is busy count as one.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// live joins the cluster, and returns why that failed or has ended.
func (n *node) live(ctx context.Context, host actors.Host, r *retries) (err error) {
	l := &life{node: n, host: host, stale: make(signal, 1)}
	if l.membership, err = n.enrol(ctx, l.stale.raise, l.receive); err != nil {
		return err
	}
	defer l.membership.close()

	if err := l.join(r); err != nil {
		return err
	}
	defer l.end(ctx)
	return l.work(ctx, r)
}

// join keeps one identity through all its attempts, since peers remember each that has left.
func (l *life) join(r *retries) (err error) {
	self := persistence.Member{Name: l.cfg.Node, Address: l.cfg.Advertise, Version: l.version, Identity: l.membership.identity}
	for {
		// The store may first wait out the lease of an earlier process.
		ctx, cancel := context.WithTimeout(l.membership.ctx, l.cfg.Lease+l.storePatience())
		l.lease, err = l.store.Join(ctx, self, l.cfg.Lease, l.host.ShardOf)
		cancel()
		if err == nil {
			return nil
		}
		if err := r.after(l.membership.ctx, fmt.Errorf("take a lease: %w", err)); err != nil {
			return err
		}
	}
}

// work runs the node's share until the life is over. Adopt and Drop are called by this goroutine alone, and so never overlap.
func (l *life) work(ctx context.Context, r *retries) error {
	ctx, stop := context.WithCancelCause(ctx)
	l.steward = newSteward(ctx, l)

	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer close(l.steward.gone)
	defer stop(errStopped)

	if err := l.readRoster(ctx); err != nil {
		return err
	}
	l.publish(func(v *view) { v.life, v.outside = l, nil })
	helpers.Go(func() { l.followRoster(ctx) })
	helpers.Go(func() { l.awaitLoss(ctx, stop) })
	helpers.Go(func() { l.awaitFall(ctx, stop) })

	err := l.host.Adopt(l.steward.patience, []persistence.Shard{persistence.OwnShard})
	if err == nil {
		r.joined()
		l.log.WithFields(logrus.Fields{"node": l.cfg.Node, "lease": l.lease.ID()}).Info("joined the cluster")
		l.steward.run()
	}
	l.host.Drop()
	l.steward.vacating.Wait()
	return cmp.Or(context.Cause(ctx), context.Cause(l.membership.ctx), fmt.Errorf("start the node's own actors: %w", err))
}

func (l *life) awaitLoss(ctx context.Context, stop context.CancelCauseFunc) {
	select {
	case <-l.lease.Lost():
		stop(actors.ErrLeaseLost)
		l.publish(func(v *view) { v.outside = outside(actors.ErrLeaseLost) })
	case <-ctx.Done():
	}
}

// awaitFall ends a life that is no longer a member's. Its lease still holds, so its work is handed over in good order.
func (l *life) awaitFall(ctx context.Context, stop context.CancelCauseFunc) {
	select {
	case <-l.membership.ctx.Done():
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return
	}
	cause := context.Cause(l.membership.ctx)
	l.publish(func(v *view) { v.outside = outside(cause) })

	patience, cancel := context.WithTimeout(ctx, fallPatience)
	defer cancel()
	l.steward.retire(patience)
	stop(cause)
}

// end comes once nothing runs. Peers stop listening to a lease that has ended, so its last messages go first.
func (l *life) end(ctx context.Context) {
	links := l.view.Load().links
	if l.lease.Held() {
		var flushing sync.WaitGroup
		for _, k := range links {
			flushing.Go(k.flush)
		}
		flushing.Wait()
	}
	l.publish(func(v *view) {
		if *v = (view{outside: v.outside}); v.outside == nil {
			v.outside = outside(errStopped)
		}
	})
	for _, k := range links {
		k.close()
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingPatience)
	defer cancel()
	if err := l.lease.End(ctx); err != nil {
		l.log.WithError(err).Debug("could not end the lease, which runs out by itself")
	}
}
