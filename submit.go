package holdfast

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

const (
	messageBytesMax = 4 << 20
	senderBytesMax  = 64
)

// Message is what the program says to an agent.
type Message struct {
	// Session is a key of the program's choosing, or "AGENT:api:KEY" for another agent than the default one.
	Session string
	// Text is a message, or a command such as /stop.
	Text string
	// Key, if set, makes a repeat within 24 hours join the turn that the first began, after a crash too.
	Key string

	// Sender is which of the program's users wrote it. Empty is the operator, who is an owner.
	Sender string
	// Role is how far a Sender is trusted. Empty is a member.
	Role config.Role
}

type (
	// Result is how a turn ended: its Status, and its Text, which is the answer or says why there is none.
	Result = session.Result
	// Event is a stored entry of a transcript, or a draft of the answer that is being written.
	Event = session.Event
)

// Tenant is a gateway as one of its tenants has it.
type Tenant struct {
	gateway *Gateway
	name    persistence.Tenant
}

// In returns the way to talk to a hosted tenant's agents, within its quotas.
func (g *Gateway) In(tenant string) Tenant {
	return Tenant{g, persistence.Tenant(strings.ToLower(tenant))}
}

// Submit is [Tenant.Submit] for the operator's own agents.
func (g *Gateway) Submit(ctx context.Context, m Message) (*Turn, error) {
	return g.In(config.OperatorTenant).Submit(ctx, m)
}

// Subscribe is [Tenant.Subscribe] for the operator's own sessions.
func (g *Gateway) Subscribe(ctx context.Context, sessionKey string, after uint64) iter.Seq2[Event, error] {
	return g.In(config.OperatorTenant).Subscribe(ctx, sessionKey, after)
}

// Turn is the work on one message. It runs whether or not anyone waits for it.
type Turn struct {
	Session string
	ID      string

	tenant Tenant
}

// Submit returns once a message is on disk. It waits for [Gateway.Run] to have begun. If a quota
// or an overload keeps the message out, the error is a [*quota.Exceeded].
func (t Tenant) Submit(ctx context.Context, m Message) (*Turn, error) {
	g := t.gateway
	name, err := t.sessionName(ctx, m.Session)
	if err = cmp.Or(err, m.check(name)); err != nil {
		return nil, err
	}

	now := g.options.scheduler.Now()
	input := session.Input{Turn: g.options.scheduler.NewID(now), Time: now, Origin: m.origin()}
	command, text := session.ParseCommand(m.Text)
	input.Command, input.Parts = command, agent.Text(text)
	submission := session.Submission{Tenant: t.name, Session: name, Input: input, Uncounted: true}
	if m.Key != "" {
		submission.Retry = session.Retry{Key: digest("program", m.Sender, m.Key), Digest: digest(string(name), m.Text), Join: true}
	}
	pending, err := g.sessions.Submit(ctx, submission)
	if err != nil {
		return nil, err
	}
	defer pending.Close()
	return &Turn{Session: string(pending.Session), ID: pending.Result.Turn, tenant: t}, nil
}

func (m Message) check(name session.Name) error {
	switch {
	case name.Channel() != session.ChannelAPI:
		return fmt.Errorf("%w: use a key with no colon, or AGENT:%s:KEY", session.ErrBadName, session.ChannelAPI)
	case strings.TrimSpace(m.Text) == "" || len(m.Text) > messageBytesMax:
		return errors.New("a message's text must not be blank, or longer than 4 MiB")
	case len(m.Sender) > senderBytesMax:
		return errors.New("a message's sender is longer than 64 bytes")
	case m.Role != "" && m.Sender == "":
		return errors.New("a message with a role needs a sender")
	case m.Role != "" && m.Role != config.RoleGuest && m.Role != config.RoleMember && m.Role != config.RoleOwner:
		return fmt.Errorf("there is no role %q; use guest, member or owner", m.Role)
	}
	return nil
}

func (m Message) origin() session.Origin {
	if m.Sender == "" {
		return session.Origin{Sender: session.ChannelAPI + ":operator", Name: "user", Role: config.RoleOwner}
	}
	return session.Origin{Sender: session.ChannelAPI + ":user:" + m.Sender, Name: m.Sender, Role: cmp.Or(m.Role, config.RoleMember)}
}

func digest(fields ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", fields)))
}

// sessionName waits for the gateway to serve, since no hosted tenant is there before.
func (t Tenant) sessionName(ctx context.Context, key string) (session.Name, error) {
	select {
	case <-t.gateway.serving:
	case <-t.gateway.stopped.Done():
		return "", actors.ErrStopped
	case <-ctx.Done():
		return "", ctx.Err()
	}
	t.gateway.runtime.AwaitCluster(ctx)
	if !t.gateway.tenants.Has(t.name) {
		return "", fmt.Errorf("%w as %q", tenants.ErrNoTenant, t.name)
	}
	now := t.gateway.currentOf(t.name)
	if now == t.gateway.vacant {
		t.gateway.tenants.Await(t.name)
		now = t.gateway.currentOf(t.name)
	}
	if now == t.gateway.vacant {
		return "", actors.ErrNotRunning
	}
	return session.ParseName(key, now.Config.DefaultAgent())
}

// Wait returns how the turn ended. If the gateway stops first, the turn goes on at its
// next start, and a repeat of the message with its key finds it.
func (t *Turn) Wait(ctx context.Context) (Result, error) {
	ctx, cancel := t.tenant.gateway.whileRunning(ctx)
	defer cancel()
	pending, err := t.tenant.gateway.sessions.Find(ctx, t.tenant.name, session.Name(t.Session), t.ID, false)
	if err == nil {
		defer pending.Close()
		if err = pending.Wait(ctx, nil); err == nil {
			return pending.Result, nil
		}
	}
	return Result{}, cmp.Or(context.Cause(ctx), err)
}

// Subscribe yields every entry of a session after a number, once and in order, with the drafts
// between them. The session may be a chat's, and need not exist yet. It ends with an error when
// ctx does or the gateway stops. A slow reader misses only drafts.
func (t Tenant) Subscribe(ctx context.Context, sessionKey string, after uint64) iter.Seq2[Event, error] {
	g := t.gateway
	return func(yield func(Event, error) bool) {
		ctx, cancel := g.whileRunning(ctx)
		defer cancel()
		errEnough := errors.New("the reader has had enough")

		name, err := t.sessionName(ctx, sessionKey)
		if err == nil {
			err = g.sessions.Follow(ctx, t.name, name, after, func(events []Event) error {
				for _, event := range events {
					if !yield(event, nil) {
						return errEnough
					}
				}
				return nil
			})
		}
		if !errors.Is(err, errEnough) {
			yield(Event{}, cmp.Or(context.Cause(ctx), err))
		}
	}
}

func (g *Gateway) whileRunning(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	unhook := context.AfterFunc(g.stopped, func() { cancel(actors.ErrStopped) })
	return ctx, func() {
		unhook()
		cancel(nil)
	}
}
