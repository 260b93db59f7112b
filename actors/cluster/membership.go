package cluster

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
	protocluster "github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/remote"
)

// membership is one life's place in a Proto.Actor cluster.
type membership struct {
	identity string
	remoting *remoting
	provider *provider
	members  atomic.Pointer[protocluster.MemberSet]

	// ctx ends, with the cause, once this is no longer a member.
	ctx  context.Context
	fall context.CancelCauseFunc
}

// enrol becomes a member under a new identity. It calls changed whenever the members have, and
// take with each frame that is sent to that identity.
//
// It starts the parts that Cluster.StartMember would, which sleeps, and panics on any error. Gossip is left
// out: it would blocklist for good a member that a partition has kept from this one, while etcd still has both.
func (n *node) enrol(ctx context.Context, changed func(), take func(frame []byte)) (_ *membership, err error) {
	m := &membership{}
	m.ctx, m.fall = context.WithCancelCause(ctx)
	defer func() {
		if err != nil {
			m.close()
		}
	}()
	if m.provider, err = n.newProvider(m.ctx, m.fall); err != nil {
		return nil, err
	}

	// Its log quotes messages, and calls each attempt to connect an error. Links say what matters in it.
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	m.identity = membersKey + "@" + system.ID
	c := protocluster.New(system, protocluster.Configure(membersKey, m.provider, nil, nil))
	// The member list writes to the blocklist of this Remote, which one that ran would read without its lock.
	c.Remote = remote.NewRemote(system, &remote.Config{})
	if m.remoting, err = n.startRemoting(system, &receiver{m.identity, take}); err != nil {
		return nil, err
	}

	system.EventStream.Subscribe(func(event any) {
		if topology, ok := event.(*protocluster.ClusterTopology); ok {
			m.members.Store(protocluster.NewMemberSet(slices.Clone(topology.Members)))
			if !m.has(m.identity) {
				m.fall(errDropped)
			}
			changed()
		}
	})
	return m, m.provider.start(c)
}

func (m *membership) has(identity string) bool { return m.members.Load().ContainsID(identity) }

func (m *membership) close() {
	m.fall(errStopped)
	if m.provider != nil {
		m.provider.close()
	}
	if m.remoting != nil {
		m.remoting.close()
	}
}
