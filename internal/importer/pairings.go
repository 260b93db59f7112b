package importer

import (
	"context"
	"errors"
	"slices"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func (r run) carryPairings(ctx context.Context) error {
	for _, a := range r.accounts {
		if err := r.carryPaired(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// asStrict reports whether a pairing gives no more under the config in effect than under the proposed one.
func (p *plan) asStrict(a *account) bool {
	looser := func(id string) bool {
		has, wants := p.effective.Agents[id], p.proposed.Agents[id]
		return a.reaches(id) && (wants.Access == config.AccessReadOnly && has.Access != wants.Access ||
			slices.ContainsFunc(wants.Ask, func(tool string) bool { return !has.Asks(tool) }))
	}
	has, wants := p.effective.Channels[a.id], p.proposed.Channels[a.id]
	return has.Agent == wants.Agent && slices.Equal(has.Routes, wants.Routes) && slices.Equal(has.Groups, wants.Groups) &&
		slices.Equal(has.CommandsFrom, wants.CommandsFrom) && !slices.ContainsFunc(p.agentIDs(), looser)
}

func (r run) carryPaired(ctx context.Context, a *account) error {
	var fresh []channels.Paired
	var marks []persistence.Record
	for _, paired := range a.paired {
		key := markKey("sender", a.id+":"+paired.Sender)
		had, err := r.get(ctx, key)
		if err != nil {
			return err
		}
		if had == nil {
			fresh, marks = append(fresh, paired), append(marks, mark(key))
		}
	}
	r.report.Paired.Earlier += len(a.paired) - len(fresh)
	if !r.adopted(a.Agent, a.id) || !r.asStrict(a) {
		r.report.Left.count(len(fresh), "the paired senders on "+a.id,
			"your own config lacks this bot, or would give them more; take its agent, routes, groups and commands_from, and the agent's access and ask, from the proposed config, and import again")
		return nil
	}

	// Even with nobody to add: where OpenClaw had an owner, the first to pair here must not become one.
	if len(fresh) == 0 && (len(a.Owners) > 0 || len(r.root.At("commands", "ownerAllowFrom").Items()) == 0) {
		return nil
	}
	err := r.change(ctx, channels.KindName, a.id, func(claim persistence.Claim) (persistence.Commit, error) {
		snapshot, err := channels.AddPaired(claim.Snapshot, fresh)
		return persistence.Commit{Snapshot: snapshot, Put: marks}, err
	})
	if errors.Is(err, channels.ErrTooManyPaired) {
		r.report.Left.count(len(fresh), "the paired senders on "+a.id, "a channel holds 1,000; list them under allow_from")
		return nil
	}
	r.report.Paired.New += len(fresh)
	return err
}
