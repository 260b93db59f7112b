package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	retryFirst = 50 * time.Millisecond
	retryLast  = time.Second
	// stubbornTerms is how many terms of a lease a node bears with a refusal. An earlier process under its name has lost its lease by then.
	stubbornTerms = 3
)

// Why a node is outside its cluster.
var (
	errNotJoined = errors.New("it has not joined yet")
	errStopped   = errors.New("it has stopped")
	errDropped   = errors.New("it was dropped from the membership in etcd")
	errEtcdTrust = errors.New("etcd and this node do not accept each other")
)

func (n *node) Run(ctx context.Context, host actors.Host) error {
	// Each life listens anew, but only once etcd has answered.
	trial, err := listen(n.listen)
	if err != nil {
		return err
	}
	_ = trial.Close() // Nothing was written.
	stopServing, err := n.serveForwarded(host)
	if err != nil {
		return err
	}
	defer stopServing()
	defer n.answering.Wait()
	defer n.publish(func(v *view) { v.outside = outside(errStopped) })

	for r := (&retries{node: n}); ; {
		err := r.after(ctx, n.live(ctx, host, r))
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		}
	}
}

func (n *node) Leave(ctx context.Context) {
	n.leaving.Store(true)
	if l := n.view.Load().life; l != nil {
		l.steward.retire(ctx)
	}
}

func listen(at address) (net.Listener, error) {
	listener, err := net.Listen("tcp", at.String())
	if err != nil {
		return nil, listenError(err)
	}
	return listener, nil
}

func listenError(cause error) error {
	return fmt.Errorf("%w; a node needs the port of cluster.listen and the next, so free them or choose others", cause)
}

// retries paces a node's attempts to join, and says once what keeps it out.
type retries struct {
	node  *node
	pause time.Duration

	trouble error // the kind of the last failure
	since   time.Time
}

// joined makes the next failure a first one.
func (r *retries) joined() { r.pause, r.trouble = 0, nil }

// after waits until the next attempt is due. It returns an error if there should be none.
func (r *retries) after(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.node.publish(func(v *view) { v.outside = outside(err) })

	trouble := classify(err)
	first := !errors.Is(trouble, r.trouble)
	if first {
		r.trouble, r.since = trouble, time.Now()
	}
	if errors.Is(err, errEtcdTrust) || errors.Is(trouble, errRefused) && time.Since(r.since) > stubbornTerms*r.node.cfg.Lease {
		return err
	}
	if first {
		r.node.log.WithError(err).Warn("outside the cluster; trying to join")
	}

	r.pause = min(max(2*r.pause, retryFirst), retryLast)
	select {
	case <-time.After(r.pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// errRefused is the kind of all failures but those that pass by themselves, however long that takes.
var errRefused = errors.New("refused")

// classify returns the kind of a failure.
func classify(err error) error {
	kinds := []error{actors.ErrEtcdAway, errDropped, actors.ErrLeaseLost, persistence.ErrUnavailable, persistence.ErrFenced, context.DeadlineExceeded}
	if i := slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }); i >= 0 {
		return kinds[i]
	}
	return errRefused
}
