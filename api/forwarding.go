package api

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// replayBytesMax is the largest body that is kept, to be sent again if its shard has moved. No quota has counted it yet.
	replayBytesMax = 64 << 10
	// headerAgain marks a refusal of which nothing came. The node that the caller is connected to tries again.
	headerAgain = "Holdfast-Again"
)

// handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

// serveAtHome has a request served by the node that holds a tenant's home: by serve, if that is this one or no tenant is named.
func (s *server) serveAtHome(w http.ResponseWriter, r *http.Request, tenant persistence.Tenant, serve handler) {
	var err error
	switch {
	case s.Runtime.Cluster == nil || tenant == "":
		err = serve(w, r)
	case entranceOf(r.Context()) == nil:
		err = s.pass(w, r, actors.Home(tenant), serve)
	case s.Runtime.Cluster.Ready() == nil && s.Runtime.Serves(actors.Home(tenant)):
		err = serve(w, r)
	default:
		err = actors.ErrMoved
	}
	s.refuse(w, r, err)
}

// pass follows a shard until its holder has answered a request.
func (s *server) pass(w http.ResponseWriter, r *http.Request, shard persistence.Shard, serve handler) error {
	p, err := newPassage(r)
	if err != nil {
		return err
	}
	return s.Runtime.Reach(r.Context(), shard, func(holder persistence.NodeID) (err error) {
		answer := &attempt{to: w, header: http.Header{}, repeatable: p.repeatable}
		if holder == 0 {
			s.refuse(answer, r, serve(answer, p.request()))
		} else {
			err = s.forward(answer, p, shard, holder)
		}
		if answer.refused {
			return actors.ErrMoved
		}
		return err
	})
}

func (s *server) forward(answer *attempt, p passage, shard persistence.Shard, holder persistence.NodeID) error {
	r := p.request()
	if !p.repeatable { // It can be sent only once, so the holder is asked first.
		if _, err := s.knock.Ask(r.Context(), holder, shard, struct{}{}); err != nil {
			return fmt.Errorf("%w: %s", actors.ErrMoved, err.Error())
		}
	}
	r.Header = r.Header.Clone()
	r.Header.Set(headerPhase, strconv.Itoa(int(s.Runtime.Phase())))
	if who, known := r.Context().Value(callerKey{}).(caller); known {
		r.Header.Set("Authorization", "Bearer "+who.token) // A link's code has been spent here.
		if who.streams(r) {
			r.Body = io.NopCloser(upload{r.Body, http.NewResponseController(answer)})
		}
		if r.Method != http.MethodGet { // A stop must not leave the caller in doubt.
			defer s.outlast(shard)()
		}
	}

	answer.relayed = true
	err := s.Runtime.Cluster.Forward(answer, r, holder)
	switch {
	case err == nil:
		s.forwarded.Inc()
	case r.Method != http.MethodGet || !p.repeatable:
	case r.Context().Err() != nil:
		return context.Canceled
	default:
		return fmt.Errorf("%w: %s", actors.ErrMoved, err.Error()) // A read can be repeated, whatever came of it.
	}
	return err
}

// passage is a request on its way to its node.
type passage struct {
	original   *http.Request
	repeatable bool
	body       []byte
}

func newPassage(r *http.Request) (passage, error) {
	p := passage{original: r, repeatable: r.ContentLength >= 0 && r.ContentLength <= replayBytesMax}
	if p.repeatable && r.ContentLength > 0 {
		p.body = make([]byte, r.ContentLength)
		if _, err := io.ReadFull(r.Body, p.body); err != nil {
			return p, cutShort(err)
		}
	}
	return p, nil
}

func (p passage) request() *http.Request {
	r := *p.original
	if p.body != nil {
		r.Body = io.NopCloser(bytes.NewReader(p.body))
	}
	return &r
}
