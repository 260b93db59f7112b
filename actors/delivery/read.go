package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Why a delivery cannot be shown or sent again.
var (
	ErrNoDelivery = errors.New("no such delivery")
	ErrNotHeld    = errors.New("nothing of this delivery is held")
)

// heldListMax is how many held pieces a listing looks at.
const heldListMax = 5000

// Delivery is one message to a chat, in all its parts.
type Delivery struct {
	ID      string    `json:"id"`
	Class   Class     `json:"class"`
	Route   Route     `json:"route"`
	Session string    `json:"session,omitempty"`
	Queued  time.Time `json:"queued"`

	Result     Result `json:"result" enum:"queued,sent,cancelled,unknown,failed,expired" doc:"That of the first part which is not sent, or sent."`
	Reason     string `json:"reason,omitempty"`
	Parts      int    `json:"parts"`
	Sent       int    `json:"sent"`
	Resendable bool   `json:"resendable,omitempty" doc:"Some of it is held."`
}

// Detail is a delivery with its receipts, and the text of what is held.
type Detail struct {
	Delivery
	Receipts []Receipt `json:"receipts"`
	Held     []string  `json:"held" doc:"The parts that a resend would send."`
}

func (s *Service) summarize(receipts []Receipt) Delivery {
	first, now := receipts[0], s.runtime.Scheduler.Now()
	d := Delivery{ID: first.Delivery, Class: first.Class, Route: first.Route, Session: first.From.Name, Queued: first.Queued, Result: ResultSent, Parts: len(receipts)}
	for _, receipt := range receipts {
		d.Resendable = d.Resendable || receipt.Batch != "" && now.Sub(receipt.Time) < heldFor
		if receipt.Result == ResultSent {
			d.Sent++
		} else if d.Result == ResultSent {
			d.Result, d.Reason = receipt.Result, receipt.Reason
		}
	}
	return d
}

func (s *Service) receipts(ctx context.Context, tenant persistence.Tenant, r persistence.Range) ([]Receipt, error) {
	records, err := s.runtime.Store.Scan(ctx, tenant, r)
	if err != nil {
		return nil, err
	}
	return actors.DecodeAll[Receipt](records)
}

// heldUnder returns held pieces, from the highest key down.
func (s *Service) heldUnder(ctx context.Context, tenant persistence.Tenant, prefix persistence.Key, limit int) ([]held, error) {
	records, err := s.runtime.Store.Scan(ctx, tenant, persistence.Range{Prefix: prefix, Reverse: true, Limit: limit})
	if err != nil {
		return nil, err
	}
	return actors.DecodeAll[held](records)
}

// Get describes one delivery.
func (s *Service) Get(ctx context.Context, tenant persistence.Tenant, id string) (Detail, error) {
	receipts, err := s.receipts(ctx, tenant, persistence.Range{Prefix: persistence.NewKey("receipt", id)})
	if err != nil {
		return Detail{}, err
	}
	if len(receipts) == 0 {
		return Detail{}, fmt.Errorf("%w as %q; receipts are kept for 7 days, and those of failures for 30", ErrNoDelivery, id)
	}

	detail := Detail{Delivery: s.summarize(receipts), Receipts: receipts, Held: []string{}}
	for _, asked := range resendsOf(receipts) {
		pieces, err := s.heldUnder(ctx, tenant, asked.prefix(), 0)
		if err != nil {
			return Detail{}, err
		}
		for _, h := range slices.Backward(pieces) {
			detail.Held = append(detail.Held, h.Piece.words())
		}
	}
	return detail, nil
}

// resendsOf returns the requests that would bring back all that is held of a delivery.
func resendsOf(receipts []Receipt) (resends []resend) {
	for _, r := range receipts {
		if r.Batch != "" && !slices.ContainsFunc(resends, func(other resend) bool { return other.Batch == r.Batch }) {
			resends = append(resends, resend{Route: r.Route, Batch: r.Batch, Delivery: r.Delivery})
		}
	}
	return resends
}

// List describes up to limit deliveries, newest first, from before the one with an id.
func (s *Service) List(ctx context.Context, tenant persistence.Tenant, before string, limit int) ([]Delivery, error) {
	deliveries := []Delivery{}
	for len(deliveries) < limit {
		r := persistence.Range{Prefix: persistence.NewKey("receipt"), Reverse: true, Limit: 1}
		if before != "" {
			r.After = persistence.NewKey("receipt", before)
		}
		newest, err := s.receipts(ctx, tenant, r)
		if err != nil || len(newest) == 0 {
			return deliveries, err
		}
		before = newest[0].Delivery
		all, err := s.receipts(ctx, tenant, persistence.Range{Prefix: persistence.NewKey("receipt", before)})
		if err != nil {
			return nil, err
		}
		if len(all) > 0 { // It may have expired between the two reads.
			deliveries = append(deliveries, s.summarize(all))
		}
	}
	return deliveries, nil
}

// ListHeld is [Service.List] for the deliveries that can be sent again.
func (s *Service) ListHeld(ctx context.Context, tenant persistence.Tenant, before string, limit int) ([]Delivery, error) {
	pieces, err := s.heldUnder(ctx, tenant, persistence.NewKey("held"), heldListMax)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, h := range pieces {
		if before == "" || h.Piece.Delivery < before {
			ids = append(ids, h.Piece.Delivery)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return strings.Compare(b, a) })
	ids = slices.Compact(ids)

	deliveries := []Delivery{}
	for _, id := range ids[:min(limit, len(ids))] {
		detail, err := s.Get(ctx, tenant, id)
		if err != nil {
			return nil, err
		}
		deliveries = append(deliveries, detail.Delivery)
	}
	return deliveries, nil
}

// SendAgain queues what is held of a delivery, and returns once the request is on disk.
func (s *Service) SendAgain(ctx context.Context, tenant persistence.Tenant, id string) error {
	detail, err := s.Get(ctx, tenant, id)
	if err != nil {
		return err
	}
	if len(detail.Held) == 0 {
		return fmt.Errorf("%w: it is %s, and only a reply that failed, expired or is in doubt is kept, for 7 days", ErrNotHeld, detail.Result)
	}
	for _, asked := range resendsOf(detail.Receipts) {
		asked.Asked = s.runtime.Scheduler.Now()
		if err := s.lanes.Offer(ctx, tenant, laneName(asked.Route), message{Resend: &asked}); err != nil {
			return err
		}
	}
	return nil
}
