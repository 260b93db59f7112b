package delivery

import (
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
	offer := message{gesture: &showGesture{route: m.Route, text: m.Text}}
	if m.Draft != 0 {
		offer = message{preview: &Preview{service: s, tenant: m.Tenant, route: m.Route, id: m.Draft, text: markdownTail(m.Text), changed: true}}
	}
	s.lanes.Post(m.Tenant, laneName(m.Route), offer, func(error) {})
}

// showElsewhere passes a draft to the lane's node, which does not say what became of it.
func (p *Preview) showElsewhere() {
	if markdown, ok := p.take(); ok {
		p.service.shows.TellHolder(actors.Home(p.tenant), shown{Tenant: p.tenant, Route: p.route, Text: markdown, Draft: p.id})
		p.ended(Sent)
	}
}
