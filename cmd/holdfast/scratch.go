package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// onScratch runs a verb that starts gateways of its own. It gives it this program's file,
// a temporary folder, and a context that signals end, so that it can clear up.
func onScratch(ctx context.Context, verb string, keep bool, run func(ctx context.Context, self, dir string) error) (err error) {
	ctx, stop := untilSignal(ctx)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // A reader that leaves early must not skip the clean-up.

	self, err := executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "holdfast-"+verb+"-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a directory that you can write", err)
	}
	if !keep {
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	}

	if err = run(ctx, self, dir); ctx.Err() != nil {
		return fmt.Errorf("the %s was interrupted", verb)
	}
	return err
}
