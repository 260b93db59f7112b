package slack

import (
	"context"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// listener is what one call of Listen keeps from connection to connection.
type listener struct {
	*adapter
	reader
	inbox      channels.Inbox
	stored     string    // the cursor that is on disk
	namesAfter time.Time // no name is looked up before
}

// connection is a time in which a socket is always open, though not always the same one.
// One goroutine owns it; the others only post to it.
type connection struct {
	*listener
	cursor cursor
	newest stamp // of the messages that were stored
	fill   *backfill

	socket    *websocket.Conn // the newest
	proved    time.Time       // when that was last known to work
	rotations *rate.Limiter

	arrivals chan arrival
	findings chan finding
	crew     *platform.Crew // ends with the connection
}

// Listen keeps a socket open, and reads from history what came while none was.
func (a *adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	defer a.client.Rest()
	l := &listener{adapter: a, reader: reader{names: map[string]string{}}, inbox: inbox, stored: inbox.Cursor()}
	platform.Persist(ctx, inbox, func(up func()) *platform.Trouble { return l.connect(ctx, up) })
	return ctx.Err()
}

func (l *listener) connect(ctx context.Context, up func()) *platform.Trouble {
	self, failed := l.identify(ctx)
	if failed != nil {
		return failed.trouble("token", tokenCure)
	}
	l.self = self

	c := &connection{
		listener:  l,
		cursor:    readCursor(l.stored, self.scope(), self.stampAt(time.Now())),
		rotations: rate.NewLimiter(rate.Every(10*time.Second), 3),
		arrivals:  make(chan arrival, channels.BatchMessagesMax),
		findings:  make(chan finding),
	}
	// This fixes where a first start begins, and takes no envelopes while the disk is failing.
	if trouble := c.commit(ctx, nil, 0); trouble != nil {
		return trouble
	}

	socket, count, trouble := l.dial(ctx)
	if trouble != nil {
		return trouble
	}
	if count > 1 {
		l.log.WithField("sockets", count).Warn("the Slack app has other sockets open; " +
			"unless they are left from a lost connection, another program uses its app_token and takes a share of the messages")
	}

	c.crew = platform.NewCrew(ctx, l.log)
	defer c.crew.Stop() //nolint:errcheck // serve has the cause
	ctx = c.crew.Context()
	c.adopt(ctx, socket)
	c.beginBackfill()
	up()
	return c.serve(ctx)
}

func (c *connection) adopt(ctx context.Context, socket *websocket.Conn) {
	c.socket, c.proved = socket, time.Now()
	c.crew.Aside(func() { c.receive(ctx, socket) })
	c.crew.Aside(func() { c.watch(ctx, socket) })
}

// serve stores what comes, live and from history, until the connection ends.
func (c *connection) serve(ctx context.Context) *platform.Trouble {
	for {
		var tick <-chan time.Time
		if !c.fill.done() {
			c.startReads(ctx)
			tick = time.After(250 * time.Millisecond)
		}

		var (
			live   []arrival
			missed []*message
			filled bool
		)
		select {
		case <-ctx.Done():
			return c.broken(context.Cause(ctx))
		case <-c.refused:
			return nil // The next connection finds out what is wrong with the token.
		case <-tick:
		case f := <-c.findings:
			missed, filled = c.learn(f), f.of == c.fill && c.fill.done()
		case first := <-c.arrivals:
			live = append(live, first)
			for range len(c.arrivals) {
				live = append(live, <-c.arrivals)
			}
		}

		if trouble := c.store(ctx, missed, live, filled); trouble != nil {
			return trouble
		}
		if trouble, over := c.heed(ctx, live); over {
			return trouble
		}
	}
}
