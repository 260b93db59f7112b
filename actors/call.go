package actors

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// movePatience is how long a request waits for its shard to have a holder: longer than a takeover.
	movePatience = 15 * time.Second
	// movePoll is how often it tries a holder that is not there yet, or not any more.
	movePoll = 25 * time.Millisecond
	// othersPatience is how long a node that cannot be reached holds up a question to all.
	othersPatience = 2 * time.Second
)

// Call is a function that runs on the node which holds a shard. Its question and answer cross as JSON.
type Call[Q, A any] struct {
	runtime *Runtime
	name    string
	serve   func(context.Context, Q) (A, error)
	known   []error
}

type question[Q any] struct {
	Shard *persistence.Shard `json:"shard,omitempty"` // nil if any node may answer
	Body  Q                  `json:"body"`
}

type reply[A any] struct {
	Body  A            `json:"body"`
	Error *remoteError `json:"error,omitempty"`
}

// remoteError is an error from another node. It still matches the known errors that it wrapped.
type remoteError struct {
	Text  string   `json:"text"`
	Wraps []string `json:"wraps,omitempty"`
}

func (e *remoteError) Error() string { return e.Text }

func (e *remoteError) Is(target error) bool { return slices.Contains(e.Wraps, target.Error()) }

// NewCall registers serve under a name. Of its errors, the known ones and those of actors and of the store can
// be told by [errors.Is] on any node. An answer crosses beside an error too. All calls are made before the cluster runs.
func NewCall[Q, A any](runtime *Runtime, name string, serve func(context.Context, Q) (A, error), known ...error) *Call[Q, A] {
	c := &Call[Q, A]{runtime: runtime, name: name, serve: serve, known: append(known,
		ErrMoved, ErrUnanswered, ErrOutside, ErrRestarting, ErrStopped, ErrHeld, ErrPaused, ErrNotRunning, context.Canceled,
		persistence.ErrFenced, persistence.ErrTooLarge, persistence.ErrClosed, persistence.ErrDiskFull, persistence.ErrUnavailable,
	)}
	if runtime.node != nil {
		runtime.node.calls[name] = c.answer
	}
	return c
}

// At runs the function where a shard is held. It waits for one that is moving, and never runs it
// twice, unless it has refused with [ErrMoved].
func (c *Call[Q, A]) At(ctx context.Context, shard persistence.Shard, q Q) (a A, err error) {
	if c.runtime.node == nil {
		return c.serve(ctx, q)
	}
	err = c.runtime.Reach(ctx, shard, func(holder persistence.NodeID) (err error) {
		if holder == 0 {
			a, err = c.serve(ctx, q)
		} else {
			a, err = c.Ask(ctx, holder, shard, q)
		}
		return err
	})
	return a, err
}

// Ask is one try of [Call.At], on another node.
func (c *Call[Q, A]) Ask(ctx context.Context, holder persistence.NodeID, shard persistence.Shard, q Q) (A, error) {
	return c.ask(ctx, holder, question[Q]{Shard: &shard, Body: q})
}

// AtOthers runs the function on every other node, and returns the answers of those that give one in time.
func (c *Call[Q, A]) AtOthers(ctx context.Context, q Q) map[persistence.NodeID]A {
	if c.runtime.node == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, othersPatience)
	defer cancel()

	var mu sync.Mutex
	var asking sync.WaitGroup
	answers := map[persistence.NodeID]A{}
	for _, other := range c.runtime.Cluster.Others() {
		asking.Go(func() {
			if a, err := c.ask(ctx, other, question[Q]{Body: q}); err == nil {
				mu.Lock()
				defer mu.Unlock()
				answers[other] = a
			}
		})
	}
	asking.Wait()
	return answers
}

func (c *Call[Q, A]) ask(ctx context.Context, node persistence.NodeID, q question[Q]) (A, error) {
	var got reply[A]
	body, err := c.runtime.Cluster.Ask(ctx, node, c.name, Encode(q))
	if err != nil {
		return got.Body, err
	}
	if err := json.Unmarshal(body, &got); err != nil {
		return got.Body, fmt.Errorf("%w in a form that this release reads: %w", ErrUnanswered, err)
	}
	if got.Error != nil {
		return got.Body, got.Error
	}
	return got.Body, nil
}

func (c *Call[Q, A]) answer(ctx context.Context, body []byte) []byte {
	var q question[Q]
	var out reply[A]
	err := json.Unmarshal(body, &q)
	switch {
	case err != nil:
	case q.Shard != nil && !c.runtime.Serves(*q.Shard):
		err = ErrMoved
	default:
		out.Body, err = c.serve(ctx, q.Body)
	}
	if err != nil {
		out.Error = &remoteError{Text: err.Error()}
		for _, known := range c.known {
			if errors.Is(err, known) {
				out.Error.Wraps = append(out.Error.Wraps, known.Error())
			}
		}
	}
	return Encode(out)
}

// Answer implements [Host].
func (r *Runtime) Answer(ctx context.Context, topic string, body []byte) []byte {
	if answer := r.node.calls[topic]; answer != nil {
		return answer(ctx, body)
	}
	return Encode(reply[*struct{}]{Error: &remoteError{Text: "that node's release cannot do this; finish the rolling update"}})
}

// AwaitCluster returns once the node is in its cluster, or has had as long to join as a takeover may take.
func (r *Runtime) AwaitCluster(ctx context.Context) {
	if r.node == nil || r.Cluster.Ready() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, movePatience)
	defer cancel()
	for r.Cluster.Ready() != nil && r.Phase() < Draining && ctx.Err() == nil {
		time.Sleep(movePoll)
	}
}

// Reach calls try with the node that holds a shard, or with zero if this one does. It calls it
// again, for as long as a takeover may take, while it fails with [ErrMoved].
func (r *Runtime) Reach(ctx context.Context, shard persistence.Shard, try func(holder persistence.NodeID) error) error {
	if r.node == nil {
		return try(0)
	}
	for giveUp := time.Now().Add(movePatience); ; {
		changed, err := r.Cluster.Changed(), r.inTouch()
		switch holder := r.Cluster.Holder(shard); {
		case err != nil:
		case r.Serves(shard):
			err = try(0)
		case holder == 0 || holder == r.Cluster.Self():
			err = ErrMoved
		default:
			err = try(holder)
		}
		if !errors.Is(err, ErrMoved) || time.Now().After(giveUp) {
			return err
		}
		select {
		case <-changed:
		case <-time.After(movePoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// inTouch also refuses while the lease outlasts the database. Another node could still take the work,
// but this one has said that it is not ready, and cannot follow what comes of it.
func (r *Runtime) inTouch() error {
	if err := r.Store.Ready(); errors.Is(err, persistence.ErrUnavailable) {
		return fmt.Errorf("%w: %w", ErrOutside, err)
	}
	return r.Cluster.Ready()
}
