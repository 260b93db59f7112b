package main

import (
	"context"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

// turnKind is why a chat waits for a turn.
type turnKind int

const (
	turnOfOurs   turnKind = iota + 1
	turnOfOthers          // another client's, or one from before the chat
	turnOfCtrlC           // the /stop that an interrupt sent, whose answer is no news
)

type outgoing struct {
	text string
	kind turnKind
}

// chat is where a conversation with one session stands. One goroutine owns it.
type chat struct {
	gateway *client.Client
	start   session.Summary
	view    *chatView
	// shared has it show the turns of other clients too.
	shared bool

	events    <-chan linkNews
	following bool // the stream is open, so no draft would be missed

	// outbox is sent in order. While sending is set, its first is on the way.
	outbox  []outgoing
	sending <-chan linkNews

	open     map[string]turnKind // the turns that have not ended, by id
	stopping bool                // an interrupt's /stop has not been answered
	last     api.Turn            // the last of our turns to end
}

func (c *chat) busy() bool { return len(c.outbox) > 0 || len(c.open) > 0 }

func (c *chat) say(text string) { c.outbox = append(c.outbox, outgoing{text, turnOfOurs}) }

// interrupt stops the work in progress. It reports false if the user wants to
// leave: there is none, or they have asked before.
func (c *chat) interrupt() bool {
	if !c.busy() || c.stopping {
		return false
	}
	c.stopping = true
	c.outbox = append(c.outbox, outgoing{"/" + string(session.CommandStop), turnOfCtrlC})
	if c.view.down {
		c.view.note("[it will be stopped once the gateway is back; Ctrl-C again leaves without that]")
	}
	return true
}

// next starts the send that is due, and returns the channel to wait on. Events
// wait during a send, because only its answer says which turn is ours.
func (c *chat) next(ctx context.Context) <-chan linkNews {
	if c.sending == nil && c.following && len(c.outbox) > 0 {
		c.sending = deliver(ctx, c.gateway, c.start.Name, c.outbox[0].text)
	}
	if c.sending != nil {
		return c.sending
	}
	return c.events
}

// hear takes in what came from the channel that next returned.
func (c *chat) hear(news linkNews) {
	switch {
	case news.down:
		if c.sending == nil {
			c.following = false
		}
		c.view.lost()
	case news.up:
		c.following = true
		c.view.found()
	case news.accepted != nil:
		c.open[news.accepted.Turn] = c.settle().kind
	case news.event.Entry != nil:
		c.entry(news.event.Entry)
	case news.event.Draft != nil && c.open[news.event.Draft.Turn] != 0:
		c.view.draft(news.event.Draft)
	}
}

// settle takes the message that was on its way out of the outbox.
func (c *chat) settle() outgoing {
	sent := c.outbox[0]
	c.outbox, c.sending = c.outbox[1:], nil
	return sent
}

func (c *chat) entry(entry *agent.Entry) {
	if entry.Input != "" && c.open[entry.Input] != 0 {
		// Our message has joined a turn, and that turn's answer is ours.
		delete(c.open, entry.Input)
		c.open[entry.Turn] = turnOfOurs
	}
	kind := c.open[entry.Turn]
	if kind == 0 && entry.Turn != "" {
		if !c.shared {
			return
		}
		kind, c.open[entry.Turn] = turnOfOthers, turnOfOthers
	}

	switch {
	case kind == turnOfCtrlC:
		c.stopping = false
	case kind == turnOfOthers, entry.Speaker != agent.User:
		c.view.entry(entry)
	}

	if entry.End != nil {
		delete(c.open, entry.Turn)
		if kind == turnOfOurs {
			c.last = api.Turn{Session: c.start.Name, Result: session.Result{Turn: entry.Turn, End: *entry.End, Text: entry.Text(), Seq: entry.Seq}}
		}
	}
}
