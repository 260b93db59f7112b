package sim

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast-gateway/holdfast/agent/hooks"
)

const reviewsMax = 3

func (p *process) hook() hooks.Hook {
	hook := hooks.Hook{Name: "simulated"}
	if p.w.weather.messageHook {
		hook.BeforeAgentReply = p.screen
	}
	if p.w.weather.replyHook {
		hook.ReplyPayloadSending = p.review
	}
	return hook
}

func (p *process) screen(ctx context.Context, message hooks.Message) (hooks.Handling, error) {
	w, e := p.w, p.begin(ctx, "hook "+message.Key)
	if e == nil || !p.work(e, w.weather.tool) {
		return hooks.Handling{}, cutShort(ctx)
	}
	w.mayPanic("a message hook")
	switch {
	case w.strikes(w.weather.tool):
		return hooks.Handling{}, errors.New("the simulated hook failed")
	case w.chance(0.1):
		w.note("hook: answers a message", message.Key)
		return hooks.Handling{Handled: true, Reply: w.newSay(e.turn, e.turn.session.place).text()}, nil
	}
	return hooks.Handling{}, nil
}

func (p *process) review(ctx context.Context, reply hooks.Reply) (hooks.Change, error) {
	w := p.w
	if !p.gate(reply.Key, "review") || ctx.Err() != nil {
		return hooks.Change{}, cutShort(ctx)
	}
	whole := w.piece(reply.Key + "-00001")
	whole.tries++
	w.must(whole.tries <= reviewsMax, boundedRecovery, "the hook sees %s %d times", reply.Key, whole.tries)
	if !p.gateAfter(w.upTo(100*time.Millisecond), ended(ctx), reply.Key, "review ends") {
		return hooks.Change{}, cutShort(ctx)
	}

	w.mayPanic("a reply hook")
	switch {
	case w.chance(0.05):
		w.vetoed[reply.Key] = true
		return hooks.Change{Cancel: true}, nil
	case w.chance(0.2):
		w.saw("hook: rewrites a reply")
		return hooks.Change{Text: reply.Text + " (reviewed)"}, nil
	}
	return hooks.Change{}, nil
}
