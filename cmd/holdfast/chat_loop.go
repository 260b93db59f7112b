package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

// once sends one message, and returns how its turn ended.
func (c *chat) once(ctx context.Context, text string, interrupts <-chan os.Signal) (api.Turn, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer c.view.endLine()

	if command, _ := session.ParseCommand(text); command == "" && c.start.Turn != "" {
		c.recallApproval()
		c.view.note("[waiting for the turn in progress]")
	}
	c.events = follow(ctx, c.gateway, c.start.Name, c.start.LastSeq)
	c.say(text)

	for c.busy() {
		select {
		case news := <-c.next(ctx):
			if news.err != nil {
				return api.Turn{}, news.err
			}
			c.hear(news)
		case line := <-c.typed:
			c.decide(line)
		case <-interrupts:
			if !c.interrupt() {
				return api.Turn{}, errors.New("interrupted before the gateway confirmed the stop; the turn may go on")
			}
		}
	}
	return c.last, nil
}

// converse runs a chat on a terminal, until the user leaves.
func (c *chat) converse(ctx context.Context, screen *console, keys <-chan keyPress) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer c.view.endLine()

	c.greet()
	c.shared = true
	c.events = follow(ctx, c.gateway, c.start.Name, c.start.LastSeq)

	for {
		screen.prompt(!c.busy() || c.approval != "")
		select {
		case news := <-c.next(ctx):
			switch {
			case news.err == nil:
				c.hear(news)
			case c.sending == nil || client.Temporary(news.err):
				return news.err
			default:
				c.settle()
				c.stopping = false
				c.view.note("Not sent: " + news.err.Error())
			}
		case key, more := <-keys:
			if !more || !c.press(screen, key) {
				c.farewell()
				return nil
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *chat) greet() {
	c.view.note("Session " + string(c.start.Name) + ". /help lists the commands; Ctrl-C stops a turn, or leaves.")
	switch c.start.State {
	case session.Working:
		c.open[c.start.Turn] = turnOfOthers
		c.view.note("[following the turn in progress]")
	case session.Asking:
		c.open[c.start.Turn] = turnOfOthers
		if c.recallApproval(); c.earlier != nil {
			c.approval = c.earlier.ID
		}
	case session.Tombstoned:
		c.view.note("This session is tombstoned, because " + c.start.Reason + ". Send /recover to go on with its history, or /new to start afresh.")
	}
}

func (c *chat) farewell() {
	switch {
	case len(c.outbox) > 0:
		c.view.note("[the gateway has not confirmed what you sent last]")
	case c.busy():
		c.view.note("[the turn goes on; chat in this session again to follow it]")
	}
}

// press acts on a key, and reports whether the chat goes on.
func (c *chat) press(screen *console, key keyPress) bool {
	switch {
	case key.control == keyCtrlC && (c.busy() || screen.line.empty()):
		return c.interrupt()
	case key.control == keyCtrlD && screen.line.empty():
		return false
	case key.control != keyEnter:
		screen.line.press(key)
		return true
	}

	text := screen.submit()
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "/exit", "/quit":
		return false
	case "":
	default:
		c.say(text)
	}
	return true
}
