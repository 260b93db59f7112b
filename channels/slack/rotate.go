package slack

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// heed acts on what arrivals say of the connection itself, and reports whether it is over.
func (c *connection) heed(ctx context.Context, arrivals []arrival) (_ *platform.Trouble, over bool) {
	for _, a := range arrivals {
		switch {
		case a.revoked:
			return nil, true
		case a.socket != c.socket:
		case a.ended != nil:
			return c.broken(a.ended), true
		case a.pong:
			c.proved = a.time
		case a.disconnect == "":
		case !slices.Contains([]string{"warning", "refresh_requested"}, a.disconnect):
			return c.dismissed(a.disconnect), true
		case !c.rotations.Allow():
			return nil, true
		default:
			if trouble := c.rotate(ctx); trouble != nil {
				return trouble, true
			}
		}
	}
	return nil, false
}

// rotate opens a socket in place of one that Slack is about to close. If the old one
// still works after that, there was no gap, and no history need be read.
func (c *connection) rotate(ctx context.Context) *platform.Trouble {
	old := c.socket
	socket, _, trouble := c.dial(ctx)
	if trouble != nil {
		return trouble
	}
	c.adopt(ctx, socket)

	prompt, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if c.ping(prompt, old) != nil {
		c.beginBackfill()
	}
	c.crew.Aside(func() {
		platform.Sleep(ctx, c.patience.hold+c.patience.ping) // What it has brought is acknowledged by then.
		_ = old.CloseNow()
	})
	return nil
}
