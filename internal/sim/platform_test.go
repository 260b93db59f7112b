package sim

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/channels"
)

// platform is a chat service, which offers each update until it is confirmed.
type platform struct {
	updates   []*job
	confirmed int
}

func (w *world) unconfirmed() (count int) {
	for _, service := range w.platforms {
		count += len(service.updates) - service.confirmed
	}
	return count
}

// confirm is the acknowledgement of a chat message: the platform forgets it.
func (w *world) confirm(service *platform, upTo int) {
	for ; service.confirmed < upTo; service.confirmed++ {
		j := service.updates[service.confirmed]
		w.must(j.input != nil || j.sender != owner, acknowledgedIsStored, "%s is confirmed, and is in no inbox", j.name)
	}
}

// adapter is a platform's account in one process.
type adapter struct {
	p       *process
	channel string
}

func (a adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	p, w, service := a.p, a.p.w, a.p.w.platforms[a.channel]
	pause := func(d time.Duration, what string, news func() bool) bool {
		return p.gateAfter(d, func() bool { return ctx.Err() != nil || news() }, a.channel, what) && ctx.Err() == nil
	}
	nothing := func() bool { return false }
	offset, _ := strconv.Atoi(inbox.Cursor())

	for alive := pause(0, "connect", nothing); alive; {
		w.confirm(service, offset)
		inbox.Report(channels.Health{State: channels.Up})
		if !pause(never, "poll", func() bool { return len(service.updates) > offset }) {
			break
		}
		w.mayPanic("an adapter's Listen")
		if w.strikes(w.weather.platform / 8) {
			w.note("platform: the connection is lost", a.channel)
			return errors.New("the simulated connection was lost")
		}

		batch, end := w.poll(service, offset)
		if inbox.Accept(ctx, batch) == nil {
			offset, alive = end, pause(0, "confirm", nothing)
		} else {
			alive = pause(time.Second, "poll again", nothing)
		}
	}
	return cutShort(ctx)
}

// poll returns the next few updates, and now and then some that were confirmed long ago.
func (w *world) poll(service *platform, offset int) (_ channels.Batch, end int) {
	end = min(len(service.updates), offset+1+w.IntN(8))
	batch := channels.Batch{Cursor: strconv.Itoa(end)}
	for _, j := range service.updates[offset:end] {
		batch.Messages = append(batch.Messages, j.inbound())
	}
	// Only an owner's: one that was turned away may rightly be let in when it comes again.
	if again := pick(w.dice, service.updates[:end]...); again.sender == owner && w.chance(0.25) {
		w.note("repeated: an update", again.name)
		batch.Messages = append(batch.Messages, again.inbound())
	}
	return batch, end
}

// Split runs within a step or just after a gate, and so has the world to itself.
func (a adapter) Split(markdown string) (parts []delivery.Part) {
	if a.p.dead.Load() || !strings.HasPrefix(markdown, "say-") {
		return []delivery.Part{{Text: markdown}}
	}
	a.p.w.mayPanic("an adapter's Split")
	for text := range strings.SplitSeq(markdown, partGap) {
		parts = append(parts, delivery.Part{Text: text})
	}
	return parts
}

// mishap is a way for a send to go wrong.
type mishap struct {
	name   string
	status delivery.Status
	lands  bool
}

func mishaps() []mishap {
	return []mishap{
		{name: "send: asked to wait", status: delivery.Wait},
		{name: "send: transient failure", status: delivery.Transient},
		{name: "send: permanent failure", status: delivery.Permanent},
		{name: "send: reshaped", status: delivery.Reshaped},
		{name: "send: unknown, and lost", status: delivery.Unknown},
		{name: "send: unknown, and landed", status: delivery.Unknown, lands: true},
	}
}

func (a adapter) Send(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	p, w := a.p, a.p.w
	if out.Key == "" {
		return a.Typing(ctx, out.Route) // The notice of a resumed turn promises as little.
	}
	if !p.gate(out.Key, "send") || ctx.Err() != nil {
		return delivery.Outcome{}
	}

	sent, fate := w.sending(out), mishap{status: delivery.Sent, lands: true}
	if w.strikes(w.weather.platform) {
		fate = pick(w.dice, mishaps()...)
		w.note(fate.name, out.Key)
	}
	if fate.status == delivery.Wait {
		sent.tries--
	}
	if fate.lands {
		w.landed(sent, out)
		w.readInChat(out)
	}
	outcome := delivery.Outcome{Status: fate.status, Reason: fate.name, After: w.upTo(5 * time.Second), Instead: []delivery.Part{out.Part}}
	if !p.gateAfter(w.upTo(200*time.Millisecond), ended(ctx), out.Key, "send returns") {
		return delivery.Outcome{}
	}
	w.mayPanic("an adapter's Send")
	return outcome
}

func (a adapter) Typing(_ context.Context, route delivery.Route) delivery.Outcome {
	a.p.gate(laneOf(route), "gesture")
	return delivery.Outcome{Status: delivery.Sent}
}

// Rates has a gate, since lanes that wake together go on to share a pacer.
func (a adapter) Rates(chat string) channels.Rates {
	a.p.gate(a.channel+":"+chat, "pace")
	return channels.Rates{Chat: time.Second, Account: 50 * time.Millisecond}
}

// settler is an adapter whose platform can be asked about a send.
type settler struct{ adapter }

func (s settler) Settle(_ context.Context, out delivery.Outbound) delivery.Outcome {
	w := s.p.w
	switch {
	case !s.p.gate(out.Key, "settle"), w.strikes(w.weather.platform):
		return delivery.Outcome{Status: delivery.Wait}
	case w.piece(out.Key).landed > 0:
		w.note("settled: it had landed", out.Key)
		return delivery.Outcome{Status: delivery.Sent}
	}
	w.note("settled: it had not landed", out.Key)
	return delivery.Outcome{Status: delivery.Transient}
}
