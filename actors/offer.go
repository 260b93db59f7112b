package actors

import (
	"context"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// offer is a message on its way to another node.
type offer[M any] struct {
	To      persistence.Address `json:"to"`
	Message M                   `json:"message"`
}

// Offer hands a message to an actor, and returns once the message, or what came
// of it, is on disk. The error is the machine's own, or says that the outcome is
// unknown. The offer stands even if ctx ends first.
func (g *Group[M, E, F, R]) Offer(ctx context.Context, tenant persistence.Tenant, name string, message M) error {
	o := offer[M]{To: g.Address(tenant, name), Message: message}
	var err error
	if g.offers == nil {
		_, err = g.offerHere(ctx, o)
	} else {
		_, err = g.offers.At(ctx, g.runtime.ShardOf(o.To), o)
	}
	return err
}

// Post is [Group.Offer] without the wait. Its answer must not block.
func (g *Group[M, E, F, R]) Post(tenant persistence.Tenant, name string, message M, answer func(error)) {
	if address := g.Address(tenant, name); g.offers == nil || g.runtime.Runs(address) {
		g.postHere(address, message, answer)
	} else {
		go func() { answer(g.Offer(context.Background(), tenant, name, message)) }()
	}
}

// Address returns that of one of the group's actors.
func (g *Group[M, E, F, R]) Address(tenant persistence.Tenant, name string) persistence.Address {
	return persistence.Address{Tenant: tenant, Kind: g.kind.Name, Name: name}
}

func (g *Group[M, E, F, R]) offerHere(ctx context.Context, o offer[M]) (struct{}, error) {
	answered := make(chan error, 1)
	g.postHere(o.To, o.Message, func(err error) { answered <- err })
	select {
	case err := <-answered:
		return struct{}{}, err
	case <-ctx.Done():
		return struct{}{}, ctx.Err()
	}
}

func (g *Group[M, E, F, R]) postHere(address persistence.Address, message M, answer func(error)) {
	err := g.post(address, false, func(m *mail[M]) { m.letters = append(m.letters, posted[M]{offer: message, answer: answer}) })
	if err != nil {
		answer(err)
	}
}
