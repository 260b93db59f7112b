package discord

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

const (
	// intents asks for servers, their messages, direct messages, and the content of messages.
	intents = 1<<0 | 1<<9 | 1<<12 | 1<<15
	// flagsMessageContent are the flags of an application that has been given that content.
	flagsMessageContent = 1<<18 | 1<<19
	// startsReserve is how many of the day's identifies are left alone, whoever has used the rest.
	startsReserve = 100
)

type gatewayInfo struct {
	URL    string `json:"url"`
	Starts struct {
		Total     int `json:"total"`
		Remaining int `json:"remaining"`
	} `json:"session_start_limit"`
}

// open dials the session's own address if it can, and otherwise the general one.
func (l *listener) open(ctx context.Context, resuming bool) (*socket, *platform.Trouble) {
	if resuming {
		if s, err := l.dial(ctx, l.stored.Session.URL); err == nil {
			return s, nil
		}
	}
	info, failed := get[gatewayInfo](ctx, l.adapter, request{route: route{kind: "gateway"}, path: "/gateway/bot"})
	if failed != nil {
		return nil, failed.trouble()
	}
	if !resuming {
		if trouble := l.mayIdentify(ctx, info); trouble != nil {
			return nil, trouble
		}
	}
	s, err := l.dial(ctx, info.URL)
	if err != nil {
		return nil, platform.Unreachable(service, l.client.Clean(err.Error()))
	}
	return s, nil
}

func (l *listener) mayIdentify(ctx context.Context, info gatewayInfo) *platform.Trouble {
	if info.Starts.Total > 0 && info.Starts.Remaining < startsReserve {
		return platform.Deaf(fmt.Sprintf("the bot has only %d session starts left today, and Discord resets its token at none; "+
			"waiting for more; stop any other program that uses this token", info.Starts.Remaining), identifyEvery)
	}
	if l.lacksIntent {
		app, failed := get[struct{ Flags int64 }](ctx, l.adapter, request{route: route{kind: "application"}, path: "/applications/@me"})
		if failed == nil && app.Flags&flagsMessageContent == 0 {
			return platform.Misconfigured(intentDetail)
		}
	}

	counted, wait := l.stored.Identifies.add(time.Now())
	if wait == 0 {
		return nil
	}
	l.stored.Identifies = counted
	return platform.Deaf(fmt.Sprintf("%d sessions were started in a short time, and Discord resets the token of a bot that starts too many; "+
		"the next is in about %s; the log shows what ended them", identifyBurst, wait.Round(time.Second)), wait)
}

// identify starts a session. It is counted on disk first, so that a crash loop is counted too.
func (l *listener) identify(ctx context.Context, s *socket) *platform.Trouble {
	next := l.stored
	next.Identifies, _ = next.Identifies.add(time.Now())
	next.Gap, next.Began = next.Began != 0, cmp.Or(next.Began, snowflakeAt(time.Now()))
	if err := l.inbox.Accept(ctx, channels.Batch{Cursor: next.String()}); err != nil {
		return platform.Unstorable(err)
	}
	l.stored = next
	clear(l.filled)

	type properties struct {
		OS      string `json:"os"`
		Browser string `json:"browser"`
		Device  string `json:"device"`
	}
	write(ctx, s, opIdentify, struct {
		Token      string     `json:"token"`
		Intents    int        `json:"intents"`
		Properties properties `json:"properties"`
	}{l.token, intents, properties{runtime.GOOS, "holdfast", "holdfast"}})
	return nil
}

func (l *listener) resume(ctx context.Context, s *socket) {
	s.stored.Store(l.stored.Session.Sequence)
	write(ctx, s, opResume, struct {
		Token    string `json:"token"`
		Session  string `json:"session_id"`
		Sequence int64  `json:"seq"`
	}{l.token, l.stored.Session.ID, l.stored.Session.Sequence})
}
