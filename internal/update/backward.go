package update

import (
	"context"
	"errors"
	"fmt"
)

func (u *updater) rollBack(ctx context.Context) {
	if u.check("rollback", func() (string, error) { return u.restore(ctx) }) {
		u.Obstacle, u.Outcome = "", RolledBack
		return
	}
	u.Phase = Repairing
}

// restore puts the old build back and verifies it. It leaves in u.Obstacle why it could not.
func (u *updater) restore(ctx context.Context) (_ string, err error) {
	if u.installed() == u.New {
		// One that answers has done its migrating. Any other could still finish that after the comparison.
		u.Obstacle = Unverified
		if err := u.stopUnlessAnswering(ctx); err != nil {
			return "", err
		}
		if err := u.putBack(); err != nil {
			return "", err
		}
	}

	u.Obstacle = RollbackFailed
	if err := u.bringUp(ctx, u.Old); err != nil {
		return "", err
	}
	return u.verify(ctx, u.Old)
}

// putBack makes the program's file the old build again. No migration may be under way.
func (u *updater) putBack() error {
	now, err := u.host.Footprint()
	if u.Obstacle, err = obstacle(u.Before, now, err); err != nil {
		return err
	}
	u.Obstacle = RollbackFailed
	if kept, err := SumOf(u.folder.previous()); err != nil || kept != u.Old.SHA256 {
		return fmt.Errorf("%s is no longer the old build", u.folder.previous())
	}
	return place(u.folder.previous(), u.Site.Program)
}

// obstacle says why the old program could not be trusted with things as they are now.
func obstacle(before, now Footprint, unreadable error) (Obstacle, error) {
	switch {
	case unreadable != nil:
		return Unverified, fmt.Errorf("the state and the config cannot be compared with what they were: %w", unreadable)
	case now.Format != before.Format:
		return Migrated, fmt.Errorf("the state has gone from format %d to %d, which the old build cannot read", before.Format, now.Format)
	case now.Config != before.Config:
		return Migrated, errors.New("the config file has changed since the update began")
	}
	return "", nil
}

func (u *updater) stopUnlessAnswering(ctx context.Context) error {
	if _, err := u.host.Look(ctx); err == nil {
		return nil
	}
	return u.host.Stop(ctx) // If it is gone, this keeps a service manager from bringing it back.
}

func (u *updater) repair(ctx context.Context) {
	want := u.installed()
	if !u.RepairSpent {
		u.RepairSpent = true
		// It may fail for a finding that does not matter here, so the verification decides.
		u.check("repair", func() (string, error) { return "", u.repairOnce(ctx) })
	}
	passed := u.check("verify again", func() (string, error) {
		if err := u.bringUp(ctx, want); err != nil {
			return "", err
		}
		return u.verify(ctx, want)
	})

	switch {
	case passed && want == u.New:
		u.Outcome = Repaired
	case passed:
		u.Outcome = RolledBack
	default:
		u.Phase = Stopping
	}
}

// repairOnce ends with a restart, since a fix may count only from the next boot.
func (u *updater) repairOnce(ctx context.Context) error {
	if err := u.save(); err != nil {
		return err
	}
	if err := u.stopUnlessAnswering(ctx); err != nil {
		return err
	}
	err := u.host.Repair(ctx)
	if _, silent := u.host.Look(ctx); silent == nil {
		err = errors.Join(err, u.host.Restart(ctx))
	}
	return err
}

func (u *updater) stop(ctx context.Context) {
	u.check("stop", func() (string, error) { return "", u.host.Stop(ctx) })
	u.Outcome, u.Backup = Stopped, u.host.Backup(u.Before)
}
