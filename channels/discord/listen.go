package discord

import (
	"context"
	"errors"
	"time"

	"github.com/coder/websocket"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// listener is one run of Listen.
type listener struct {
	*adapter
	inbox     channels.Inbox
	directory directory
	acks      chan *press

	stored cursor
	// filled is the channels that have been read since this session began.
	filled map[snowflake]bool
	// lacksIntent has the application's settings watched, which costs no identify.
	lacksIntent bool
}

func newListener(a *adapter, inbox channels.Inbox) *listener {
	return &listener{
		adapter:   a,
		inbox:     inbox,
		directory: newDirectory(a),
		acks:      make(chan *press, acksMax),
		stored:    readCursor(inbox.Cursor(), a.bot, a.login),
		filled:    map[snowflake]bool{},
	}
}

// Listen keeps a connection to the gateway until ctx ends.
func (a *adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	defer a.client.Rest()
	l := newListener(a, inbox)

	crew := platform.NewCrew(ctx, a.log)
	defer crew.Stop() //nolint:errcheck // for a panic; the return below has the cause
	for range ackWorkers {
		crew.Go(l.acknowledge)
	}
	platform.Persist(crew.Context(), inbox, func(up func()) *platform.Trouble { return l.connect(crew.Context(), up) })
	if err := crew.Stop(); ctx.Err() == nil {
		return err
	}
	return nil
}

// connect serves one connection, from where the stored cursor stands.
func (l *listener) connect(ctx context.Context, up func()) *platform.Trouble {
	// A session could be resumed, and the account reported up, while nothing can be sent.
	if l.limits.refusesToken(time.Now()) {
		return platform.Misconfigured(tokenDetail)
	}
	resuming := l.stored.Session.ID != ""
	s, trouble := l.open(ctx, resuming)
	if trouble != nil {
		return trouble
	}
	defer s.close()

	if resuming {
		l.resume(ctx, s)
	} else if trouble := l.identify(ctx, s); trouble != nil {
		return trouble
	}
	in := intake{listener: l, socket: s, cursor: l.stored, up: up}
	if trouble := in.run(ctx); trouble != nil {
		return trouble
	}

	err := s.close()
	trouble, resume := judge(err, l.client.Clean(err.Error()))
	l.lacksIntent = websocket.CloseStatus(err) == closeIntentDisallowed
	if errors.Is(err, errSessionLost) && l.stored.Session.ID == "" {
		trouble = platform.Deaf("Discord did not start a session; trying again", identifyGap)
	}
	if !resume {
		l.stored.Session = resumable{}
	}
	return trouble
}
