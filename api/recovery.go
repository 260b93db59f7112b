package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/session"
)

// RecoveryPage is some of what one boot found cut short.
type RecoveryPage struct {
	Boot  int             `json:"boot"`
	Boots []guardian.Boot `json:"boots" doc:"Those on record, oldest first. The last is the one that is running."`
	Cases []Recovered     `json:"cases"`
	Next  string          `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

// Recovered is a case, followed down to the chat.
type Recovered struct {
	guardian.Case
	Delivered    delivery.Result `json:"delivered,omitempty" doc:"Where its delivery stands."`
	Title        string          `json:"title,omitempty" doc:"The first words of its request, or else its session's title."`
	AttemptsLeft int             `json:"attempts_left" doc:"Of a turn's budget."`
	Cure         string          `json:"cure,omitempty" enum:"recover,retry,resend" doc:"What takes it up now: that command to its session, or a resend of its delivery."`
}

func (r routes) recoveryRoutes() {
	route(r, readers(), anywhere, http.MethodGet, "/recovery", "list-recovery", "List what a restart interrupted, and what became of it", r.listRecovery)
	route(r, readers(), anywhere, http.MethodGet, "/recovery/boots", "list-boots", "List boots, and count what each found interrupted", r.listBoots)
}

type listRecoveryInput struct {
	Boot  int    `query:"boot" minimum:"0" doc:"The boot that found the work. By default, the one that is running."`
	After string `query:"after" maxLength:"100"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"200"`
}

func (r routes) listRecovery(ctx context.Context, who caller, in *listRecoveryInput) (*body[RecoveryPage], error) {
	page := RecoveryPage{Boot: cmp.Or(in.Boot, r.Guardian.Boot()), Boots: r.Guardian.Boots(), Cases: []Recovered{}}
	cases, err := r.Guardian.Cases(ctx, who.tenant, page.Boot, in.After, in.Limit+1)
	if err != nil {
		return nil, err
	}
	cases, page.Next = paged(cases, in.Limit, func(c guardian.Case) string { return c.ID })

	for _, c := range cases {
		recovered, err := r.followCase(ctx, who, c)
		if err != nil {
			return nil, err
		}
		page.Cases = append(page.Cases, recovered)
	}
	return &body[RecoveryPage]{page}, nil
}

// followCase adds where a case's session and delivery stand now. It can outlive both.
func (r routes) followCase(ctx context.Context, who caller, c guardian.Case) (Recovered, error) {
	recovered := Recovered{Case: c, AttemptsLeft: max(0, who.Config.Recovery.Attempts-c.Attempts)}
	if c.Delivery != "" {
		detail, err := r.Deliveries.Get(ctx, who.tenant, c.Delivery)
		if err != nil && !errors.Is(err, delivery.ErrNoDelivery) {
			return recovered, err
		}
		if recovered.Delivered = detail.Result; len(detail.Held) > 0 {
			recovered.Cure = "resend"
		}
	}

	summary, err := r.Sessions.Get(ctx, who.tenant, session.Name(c.Session))
	if err != nil && !errors.Is(err, session.ErrNoSession) {
		return recovered, err
	}
	request, _ := r.Sessions.FirstWords(ctx, who.tenant, session.Name(c.Session), c.Request, c.Found) // An unreadable entry hides no case.
	recovered.Title = cmp.Or(request, summary.Title)
	switch {
	case summary.Unanswered != c.ID || c.Outcome == session.InterruptedAgain:
	case summary.State == session.Tombstoned:
		recovered.Cure = "recover"
	default:
		recovered.Cure = "retry"
	}
	return recovered, nil
}
