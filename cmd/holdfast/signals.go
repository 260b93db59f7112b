package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignal returns a context that ends in place of the process, so that a verb can clear up.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// stopSignals turns a first Ctrl-C or SIGTERM into a drain, and a second into its end.
type stopSignals struct {
	hurry   chan struct{}
	signals chan os.Signal
	asked   chan bool // gets whether any came
}

// catchStops returns a context that ends with the first signal.
func catchStops(ctx context.Context) (context.Context, stopSignals) {
	ctx, stop := context.WithCancel(ctx)
	s := stopSignals{hurry: make(chan struct{}), signals: make(chan os.Signal, 2), asked: make(chan bool, 1)}
	signal.Notify(s.signals, os.Interrupt, syscall.SIGTERM)

	go func() {
		_, first := <-s.signals
		stop()
		s.asked <- first
		<-s.signals
		close(s.hurry)
	}()
	return ctx, s
}

// release has later signals end the process, and reports whether one came before.
// So none is lost between a drain and the start that follows it.
func (s stopSignals) release() (asked bool) {
	signal.Stop(s.signals)
	close(s.signals)
	return <-s.asked
}
