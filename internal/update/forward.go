package update

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Each step sets the next phase, or an outcome.

func (u *updater) prepare(ctx context.Context) {
	switch {
	case !u.check("candidate", func() (string, error) { return u.takeCandidate(ctx) }),
		!u.check("gateway", func() (string, error) { return u.takeStock(ctx) }):
		u.Outcome = Refused
	case u.New == u.Old:
		u.Outcome = Current
	case !u.canSwap():
		u.Outcome = Refused
	default:
		u.Phase = Canary
	}
}

// canSwap finds out before the canary, which can take an hour. Only a failure goes on the record.
func (u *updater) canSwap() bool {
	began := time.Now()
	err := checkPlace(u.Site.Program)
	if err != nil {
		u.note("swap", began, "", err)
	}
	return err == nil
}

func (u *updater) takeCandidate(ctx context.Context) (_ string, err error) {
	if u.stage != nil {
		if err := u.stage(ctx); err != nil {
			return "", err
		}
	}
	u.New, err = u.host.Identify(ctx, u.folder.candidate(u.ID))
	return u.New.String(), err
}

// takeStock notes what a rollback must bring back.
func (u *updater) takeStock(ctx context.Context) (_ string, err error) {
	if u.Before, err = u.host.Footprint(); err != nil {
		return "", err
	}
	sight, err := u.host.Look(ctx)
	if errors.Is(err, ErrGone) {
		u.Old, err = u.host.Identify(ctx, u.Site.Program)
		return "none is running; the program is " + u.Old.String(), err
	}
	if err != nil {
		return "", err
	}
	u.Old, u.WasRunning, u.Channels = sight.Build, true, sight.Channels

	switch installed, err := SumOf(u.Site.Program); {
	case err != nil:
		return "", err
	case installed != u.Old.SHA256:
		return "", fmt.Errorf("%s is not the build that is running, so there is none to go back to; put that back, or `holdfast restart` first", u.Site.Program)
	case sight.Unready != "":
		return "", fmt.Errorf("it is not ready (%s), so no build could pass; see `holdfast doctor`", sight.Unready)
	}
	return "it runs " + u.Old.String(), nil
}

func (u *updater) tryCanary(ctx context.Context) {
	if u.check("canary", func() (string, error) { return u.host.Canary(ctx, u.folder.candidate(u.ID)) }) {
		u.Phase = Swapping
		return
	}
	u.Outcome = CanaryFailed
}

// swap comes before the drain, since a gateway that has drained runs its program's file at once.
func (u *updater) swap(context.Context) {
	placed := u.check("swap", func() (string, error) {
		if err := place(u.Site.Program, u.folder.previous()); err != nil {
			return "", err
		}
		return u.Site.Program, place(u.folder.candidate(u.ID), u.Site.Program)
	})
	if placed || u.installed() == u.New { // It may be only the last sync that failed.
		u.swapped()
		return
	}
	u.Outcome = Refused
}

func (u *updater) swapped() {
	if u.WasRunning {
		u.Phase = Restarting
		return
	}
	u.Outcome = Installed
}

// installed returns which of the two builds the program's file is.
func (u *updater) installed() Build {
	if sum, _ := SumOf(u.Site.Program); sum == u.New.SHA256 {
		return u.New
	}
	return u.Old
}

func (u *updater) restart(ctx context.Context) {
	u.Phase = RollingBack
	if u.check("restart", func() (string, error) { return "", u.bringUp(ctx, u.New) }) {
		u.Phase = Verifying
	}
}

// bringUp has the program's file run, unless the build that is wanted runs already. A gateway
// that is there and does not answer may be booting, and is left to the verification.
func (u *updater) bringUp(ctx context.Context, want Build) error {
	if u.lap == nil {
		u.lap = u.host.Watch(ctx)
	}
	switch sight, err := u.host.Look(ctx); {
	case errors.Is(err, ErrGone):
		return u.host.Start(ctx)
	case err == nil && sight.Build != want:
		return u.host.Restart(ctx)
	}
	return nil
}

func (u *updater) verifyNew(ctx context.Context) {
	if u.check("verify", func() (string, error) { return u.verify(ctx, u.New) }) {
		u.Outcome = Updated
		return
	}
	u.Phase = RollingBack
}
