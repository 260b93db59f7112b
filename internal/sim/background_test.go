package sim

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	oscommand "github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const backgroundTool = "serve"

// background is a command that a call has left running. It dies with its process.
type background struct {
	call  *call
	id    string
	ctx   context.Context // of its call, with which it ends unless it is kept
	exits time.Time

	kept, killed atomic.Bool
	doomed       bool            // its actor has stored the order to kill it
	exit         *oscommand.Exit // once it has one
}

// leaveRunning hands a command to the session, if that can take one.
func (p *process) leaveRunning(ctx context.Context, c *call, tasks agent.Tasks) {
	w := p.w
	id, err := tasks.NewID()
	if err != nil {
		w.note("command: no room in the background", c.id)
		return
	}
	b := &background{call: c, id: id, ctx: ctx, exits: time.Now().Add(w.upTo(pick(w.dice, 100*time.Millisecond, 2*time.Second, 30*time.Second)))}
	c.background, p.commands[id] = b, b
	tasks.Started(agent.Background{ID: id, Command: c.id, Asked: w.chance(0.4), Keep: func() { b.kept.Store(true) }})
}

func (b *background) dead() bool { return b.killed.Load() || (!b.kept.Load() && b.ctx.Err() != nil) }

// Await implements task.Table.
func (p *process) Await(ctx context.Context, id string) (_ oscommand.Exit, known bool) {
	if !p.gate(id, "await") || p.commands[id] == nil {
		return oscommand.Exit{}, false
	}
	w, b := p.w, p.commands[id]
	if !p.gateAfter(time.Until(b.exits), func() bool { return ctx.Err() != nil || b.dead() }, id, "exit") || ctx.Err() != nil {
		return oscommand.Exit{}, true
	}

	heard := !w.scheduler.awaits(task.CommandKind + " " + id)
	w.must(b.dead() || !b.doomed || !heard, stopReachesTheTree, "%s is cancelled, and was not killed", id)
	if b.exit == nil {
		b.exit = &oscommand.Exit{Status: "ended", Output: b.call.output(), Killed: b.dead(), Failed: b.dead() || w.chance(0.2)}
	}
	return *b.exit, true
}

// Kill implements task.Table. It runs within a step, and so has the world to itself.
func (p *process) Kill(id string) {
	if !p.dead.Load() && p.commands[id] != nil {
		p.commands[id].killed.Store(true)
	}
}

func (w *world) commandReceived(c *persistence.Commit, envelope persistence.Envelope, sent *item) {
	message := decode[struct {
		Adopt struct{ Task task.Task }
		task.Signal
	}](w, envelope.Body)
	if !w.signalled(c, envelope, message.Signal, sent) {
		w.handOver(message.Adopt.Task.ID, actorOf(c.Receiver(envelope)), sent)
	}
}

// commandCommitted compares how a command is said to have ended with how it did.
func (w *world) commandCommitted(c *persistence.Commit) {
	t := w.chores[c.Actor.Name]
	if t.State.Open() || len(c.Put) == 0 {
		return
	}
	b, want := t.call.background, task.Succeeded
	switch gone := w.process.commands[t.ID] == nil; {
	case gone && t.State == task.Cancelled:
		return // Only a stored order brings that about, which this commit may be taking.
	case gone:
		want = task.Interrupted
	case b.exit == nil:
		want = task.Running
	case b.exit.Killed:
		want = task.Cancelled
	case b.exit.Failed:
		want = task.Failed
	}
	w.must(t.State == want, taskEndsOnce, "%s is stored as %s, and is really %s", t.ID, t.State, want)
}
