package main

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

// turnKind is why a chat waits for a turn.
type turnKind int

const (
	turnOfOurs     turnKind = iota + 1
	turnOfOthers            // another client's, or one from before the chat
	turnOfCtrlC             // the /stop that an interrupt sent, whose answer is no news
	turnOfDecision          // the answer to an approval, in a one-turn chat
)

type outgoing struct {
	text string
	kind turnKind
}

// chat is where a conversation with one session stands. One goroutine owns it.
type chat struct {
	gateway *client.Client
	start   session.Summary
	earlier *session.Approval // that the session waited for at the start
	view    *chatView
	// shared has it show the turns of other clients too.
	shared bool

	events    <-chan linkNews
	following bool // the stream is open, so no draft would be missed

	// outbox is sent in order. While sending is set, its first is on the way.
	outbox  []outgoing
	sending <-chan linkNews

	open     map[string]turnKind // the turns that have not ended, by id
	joined   map[string]turnKind // our messages that joined a turn, and what that turn was before
	stopping bool                // an interrupt's /stop has not been answered
	last     api.Turn            // where our last message stands, as the API would give it

	approval string // the id of the one that an open turn waits for
	// A one-turn chat takes decisions from the keyboard, if there is one.
	keyboard io.Reader
	typed    <-chan string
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
		kind := c.settle().kind
		if c.open[news.accepted.Turn] = kind; kind == turnOfOurs {
			c.last = *news.accepted
		}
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
	if len(entry.Unjoined) > 0 {
		c.unjoin(entry)
		return
	}
	ownMessage := c.open[cmp.Or(entry.Input, entry.Turn)] == turnOfOurs
	if ownMessage && entry.Input != "" {
		c.join(entry)
	}
	kind := c.open[entry.Turn]
	if kind == 0 && entry.Turn != "" {
		if !c.shared {
			c.overhear(entry)
			return
		}
		kind, c.open[entry.Turn] = turnOfOthers, turnOfOthers
	}

	switch {
	case kind == turnOfCtrlC:
		c.stopping = false
	case kind == turnOfDecision:
		c.view.note(entry.Text())
	case entry.Speaker != agent.User || !ownMessage:
		c.view.entry(entry)
	}

	switch {
	case entry.Approval != "":
		if c.approval = entry.Approval; !c.shared {
			c.promptDecision()
		}
	case entry.Speaker == agent.ToolResult:
		c.approval = ""
	case entry.End != nil:
		delete(c.open, entry.Turn)
		if kind == turnOfOurs {
			c.last.End, c.last.Text, c.last.Seq = *entry.End, entry.Text(), entry.Seq
		}
	}
}

// join takes note that our message has joined a turn, whose answer is now ours.
func (c *chat) join(entry *agent.Entry) {
	delete(c.open, entry.Input)
	c.joined[entry.Input], c.open[entry.Turn] = c.open[entry.Turn], turnOfOurs
	c.view.note("[your message has joined the turn in progress]")
}

// unjoin takes note that messages have left a turn again, to get their own.
func (c *chat) unjoin(entry *agent.Entry) {
	for _, input := range slices.Backward(entry.Unjoined) {
		before, ours := c.joined[input]
		if !ours {
			continue
		}
		c.open[input], c.open[entry.Turn] = turnOfOurs, before
		if before == 0 {
			delete(c.open, entry.Turn)
		}
		c.view.note("[your message will get a turn of its own]")
	}
}

// overhear shows, of another client's turn, only what could hold ours up for long.
func (c *chat) overhear(entry *agent.Entry) {
	if entry.Approval != "" {
		c.view.note("[the turn before yours waits for a decision]")
		c.view.entry(entry)
	}
}
