package delivery

import (
	"context"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// shown is a gesture or a draft, on its way from a session's node to its lane's.
type shown struct {
	Tenant persistence.Tenant `json:"tenant"`
	Route  Route              `json:"route"`
	Text   string             `json:"text,omitempty"`
	Draft  int64              `json:"draft,omitempty"` // the preview's id
}

func (s *Service) showHere(m shown) {
	s.lanes.Post(m.Tenant, laneName(m.Route), message{gesture: &showGesture{route: m.Route, text: m.Text}}, func(error) {})
}

// previewHere offers another node's draft to its lane for one tick. It returns nil if the lane was not free.
func (s *Service) previewHere(ctx context.Context, m shown) (*Status, error) {
	p := &Preview{service: s, tenant: m.Tenant, route: m.Route, id: m.Draft, text: markdownTail(m.Text), changed: true, outcome: make(chan Status, 1)}
	defer p.Stop()
	s.lanes.Post(m.Tenant, laneName(m.Route), message{preview: p}, func(error) {})

	for tick := time.After(previewTick); ; {
		select {
		case status := <-p.outcome:
			return &status, nil
		case <-tick:
			if p.withdraw() {
				return nil, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// withdraw stops a preview whose text the lane has not taken, and reports whether it is one.
func (p *Preview) withdraw() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = p.stopped || p.changed && p.tried.IsZero()
	return p.stopped
}

// showElsewhere passes a draft to the lane's node. One that is not shown is still due.
func (p *Preview) showElsewhere() {
	markdown, ok := p.take()
	if !ok {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), gestureTime)
	defer cancel()
	runtime, home := p.service.runtime, actors.Home(p.tenant)
	status, _ := p.service.previews.Ask(ctx, runtime.Cluster.Holder(home), home, shown{Tenant: p.tenant, Route: p.route, Text: markdown, Draft: p.id})
	if status != nil {
		p.ended(*status)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed = true
}
