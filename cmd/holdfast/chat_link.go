package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

const (
	// outageMax outlasts the default drain, with time for a start after it.
	outageMax    = 10 * time.Minute
	reconnectGap = 200 * time.Millisecond
)

// outlast repeats a call for as long as it fails the way a restart would, and
// calls waiting before the first repeat.
func outlast[T any](ctx context.Context, waiting func(), call func() (T, error)) (T, error) {
	start := time.Now()
	for try := 0; ; try++ {
		result, err := call()
		switch {
		case !client.Temporary(err):
			return result, err
		case time.Since(start) > outageMax:
			return result, fmt.Errorf("gave up after %s: %w", outageMax, err)
		case try == 0:
			waiting()
		}
		if err := pause(ctx); err != nil {
			return result, err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(reconnectGap):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// linkNews is what a goroutine that talks to the gateway reports: one of its fields.
type linkNews struct {
	down     bool // it is waiting for the gateway
	up       bool // the stream is open
	event    session.Event
	accepted *api.Turn
	err      error // it has given up
}

func reporter(ctx context.Context, news chan<- linkNews) func(linkNews) {
	return func(n linkNews) {
		select {
		case news <- n:
		case <-ctx.Done():
		}
	}
}

// deliver sends a message until the gateway has stored or refused it. Every try
// has the same key, so it runs once.
func deliver(ctx context.Context, gateway *client.Client, to session.Name, text string) <-chan linkNews {
	news := make(chan linkNews)
	report := reporter(ctx, news)
	message := client.Message{Text: text, Key: rand.Text()}

	go func() {
		turn, err := outlast(ctx, func() { report(linkNews{down: true}) }, func() (api.Turn, error) {
			return gateway.Send(ctx, to, message)
		})
		if err != nil {
			report(linkNews{err: err})
			return
		}
		report(linkNews{accepted: &turn})
	}()
	return news
}

// follow reports every entry after a number, once and in order, over as many
// connections as it takes.
func follow(ctx context.Context, gateway *client.Client, name session.Name, after uint64) <-chan linkNews {
	news := make(chan linkNews)
	report := reporter(ctx, news)
	down := func() { report(linkNews{down: true}) }

	relay := func(stream *client.Stream) error {
		defer stream.Close()
		report(linkNews{up: true})
		for {
			event, err := stream.Next()
			if err != nil {
				return err
			}
			if event.Entry != nil {
				after = event.Entry.Seq
			}
			report(linkNews{event: event})
		}
	}

	go func() {
		for {
			stream, err := outlast(ctx, down, func() (*client.Stream, error) { return gateway.Follow(ctx, name, after) })
			if err == nil {
				if err = relay(stream); client.Temporary(err) {
					down()
					err = pause(ctx)
				}
			}
			if err != nil {
				report(linkNews{err: err})
				return
			}
		}
	}()
	return news
}
