package update

import (
	"context"
	"errors"
	"time"
)

var errDied = errors.New("the gateway has exited, and its updater with it; its log says why")

// Revive takes on an update whose updater has died with its gateway, as under a supervisor that ends
// all of a service's processes together. The next gateway waits for settled before it opens the state.
func Revive(ctx context.Context, plan Plan, host Host, settled func()) (Record, error) {
	return takeOver(ctx, plan.Folder, plan.ID, host, func(u *updater) error {
		u.Site = plan.Site
		if err := u.settle(ctx); err != nil {
			return err
		}
		if err := u.save(); err != nil {
			return err
		}
		settled()
		return nil
	})
}

// settle counts the exit as a failure of the build in place, and does what needs no gateway. Each exit
// takes the update a step further, so a build that keeps dying is not started for ever.
func (u *updater) settle(ctx context.Context) error {
	if u.Done() {
		return nil
	}
	u.note("verify", time.Now(), "", errDied)

	if u.Phase == Restarting || u.Phase == RollingBack {
		if u.installed() == u.Old {
			u.Obstacle = RollbackFailed
		} else if u.check("put back", func() (string, error) { return u.Site.Program, u.putBack() }) {
			u.Phase = RollingBack
			return nil
		}
	}
	if u.RepairSpent {
		u.Phase, u.Outcome, u.Backup = Stopping, Stopped, u.host.Backup(u.Before)
		return nil
	}

	u.Phase, u.RepairSpent = Repairing, true
	if err := u.save(); err != nil {
		return err
	}
	u.check("repair", func() (string, error) { return "", u.host.Repair(ctx) })
	return nil
}
