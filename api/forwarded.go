package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// headerPhase has the phase of the node that forwards a request. It is believed of no other.
const headerPhase = "Holdfast-Phase"

// vacancyGap is how long a shard goes without a holder before a draining node stops waiting for its callers.
const vacancyGap = time.Second

type forwardedKey struct{}

// Forwarded marks a request as one that another node has passed on. It is served here or refused, and never passed on again.
func Forwarded(r *http.Request) *http.Request {
	phase, _ := strconv.Atoi(r.Header.Get(headerPhase))
	return r.WithContext(context.WithValue(r.Context(), forwardedKey{}, new(actors.Phase(phase))))
}

// entranceOf returns the phase of the node that a request came in by, or nil if that is this one.
func entranceOf(ctx context.Context) *actors.Phase {
	phase, _ := ctx.Value(forwardedKey{}).(*actors.Phase)
	return phase
}

// stopping reports whether the node that the caller is connected to is. No other's stop is the caller's concern.
func (s *server) stopping(ctx context.Context) bool {
	if phase := entranceOf(ctx); phase != nil {
		return *phase >= actors.Draining
	}
	return s.Runtime.Phase() >= actors.Draining
}

// outlast has a node's drain wait for a caller whose work is in a shard, until done is called. It gives up
// if no node takes the shard, as when all of them stop at once.
func (s *server) outlast(shard persistence.Shard) (done func()) {
	if s.Runtime.Cluster == nil {
		return func() {}
	}
	release := s.Runtime.Await()
	ctx, done := context.WithCancel(context.Background())
	go func() {
		defer release()
		for vacant := 0; vacant < 2; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(vacancyGap):
			}
			if vacant++; s.Runtime.Phase() < actors.Draining || s.Runtime.Cluster.Holder(shard) != 0 {
				vacant = 0
			}
		}
	}()
	return done
}
