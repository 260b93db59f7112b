package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/session"
)

// RecoveryPage is some of what one boot found cut short, or one boot of each node.
type RecoveryPage struct {
	Boot  int         `json:"boot" doc:"The last of those that are shown."`
	Shown []int       `json:"shown" doc:"The boots whose cases these are."`
	Boots []Boot      `json:"boots" doc:"Those on record, oldest first."`
	Cases []Recovered `json:"cases"`
	Next  string      `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

// Recovered is a case, followed down to the chat.
type Recovered struct {
	guardian.Case
	Node         string          `json:"node,omitempty" doc:"The one that found it, in a cluster."`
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
	Boots []int  `query:"boot" maxItems:"100" doc:"The boots that found the work. By default, those that are running."`
	After string `query:"after" maxLength:"100"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"200"`
}

func (r routes) listRecovery(ctx context.Context, who caller, in *listRecoveryInput) (*body[RecoveryPage], error) {
	boots, err := r.bootsFor(ctx, who)
	if err != nil {
		return nil, err
	}
	page := RecoveryPage{Shown: shownBoots(in.Boots, boots), Boots: boots, Cases: []Recovered{}}
	if page.Boot = page.Shown[len(page.Shown)-1]; page.Shown[0] < 0 {
		return nil, invalid("boot", "`boot` takes the numbers of boots, which start at 1")
	}
	var cases []guardian.Case
	if cases, page.Next, err = r.casesOf(ctx, who, page.Shown, in); err != nil {
		return nil, err
	}

	for _, c := range cases {
		recovered, err := r.followCase(ctx, who, c)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(boots, func(b Boot) bool { return b.Number == c.Boot }); i >= 0 {
			recovered.Node = boots[i].Node
		}
		page.Cases = append(page.Cases, recovered)
	}
	return &body[RecoveryPage]{page}, nil
}

// shownBoots returns the numbers that were asked for, or else those that are running, in order. There is at least one.
func shownBoots(asked []int, boots []Boot) []int {
	shown := slices.DeleteFunc(asked, func(number int) bool { return number == 0 })
	if len(shown) == 0 {
		for _, boot := range boots {
			if boot.Running {
				shown = append(shown, boot.Number)
			}
		}
	}
	slices.Sort(shown)
	return slices.Compact(shown)
}

// casesOf returns a page of some boots' cases, in the order of their ids. Those of one piece of work stay together.
func (r routes) casesOf(ctx context.Context, who caller, boots []int, in *listRecoveryInput) (cases []guardian.Case, next string, _ error) {
	for _, boot := range boots {
		found, err := r.Guardian.Cases(ctx, who.tenant, boot, in.After, in.Limit+1)
		if err != nil {
			return nil, "", err
		}
		cases = append(cases, found...)
	}
	slices.SortStableFunc(cases, func(a, b guardian.Case) int { return cmp.Compare(a.ID, b.ID) })
	end := in.Limit
	for end < len(cases) && cases[end].ID == cases[end-1].ID {
		end++
	}
	cases, next = paged(cases, end, func(c guardian.Case) string { return c.ID })
	return cases, next, nil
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
