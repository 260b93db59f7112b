package update

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"
)

// Host is all that an update does to a gateway.
type Host interface {
	Identify(ctx context.Context, program string) (Build, error)
	// Canary boots a program on a copy of the state, and says what it found there.
	Canary(ctx context.Context, program string) (string, error)
	Footprint() (Footprint, error)
	// Backup returns where the state is as it was before the update.
	Backup(before Footprint) string

	// Look returns [ErrGone] if there is no gateway, and another error if there is one that does not answer.
	Look(context.Context) (Sight, error)
	// Restart returns once the gateway has drained.
	Restart(context.Context) error
	Start(context.Context) error
	Stop(context.Context) error
	Repair(context.Context) error
	// Watch measures downtime until ctx ends. Lap returns what has been added since it was last called.
	Watch(ctx context.Context) (lap func() time.Duration)
}

// Plan is an update that has not begun, or one to revive.
type Plan struct {
	ID     string `json:"id"`
	Folder Folder `json:"folder"`
	Site   Site   `json:"site"`
	Source Source `json:"source"`
	// Staged says that [Folder.Stage] has been called, so that the source is only a label.
	Staged  bool          `json:"staged"`
	Timeout time.Duration `json:"timeout"`
	// Revive says that the update is on record already, and that the site's gateway waits to boot.
	Revive bool `json:"revive,omitempty"`
}

// updater takes one update from phase to phase. It holds the folder's lock.
type updater struct {
	Record
	folder Folder
	host   Host
	stage  func(context.Context) error
	lap    func() time.Duration
}

// Run carries out an update, and calls begun once that is on record. An update that fails is no error.
func Run(ctx context.Context, plan Plan, host Host, begun func()) (Record, error) {
	unlock, err := plan.Folder.lock(ctx)
	if err != nil {
		return Record{}, err
	}
	defer unlock() //nolint:errcheck // The lock ends with the process.
	if left, err := plan.Folder.Unfinished(); err != nil {
		return Record{}, err
	} else if left != nil {
		return Record{}, fmt.Errorf("an earlier update has not ended. %s", left.Summary())
	}

	u := &updater{folder: plan.Folder, host: host, Record: Record{
		ID: plan.ID, From: plan.Source.Label(), Started: time.Now(), Updater: os.Getpid(),
		Phase: Preparing, Site: plan.Site, Timeout: plan.Timeout.Seconds(), Checks: []Check{},
	}}
	if !plan.Staged {
		u.stage = func(ctx context.Context) error {
			return plan.Folder.Stage(ctx, http.DefaultClient, plan.ID, plan.Source)
		}
	}
	if err := u.folder.save(u.Record); err != nil {
		return Record{}, err
	}
	begun()
	err = u.run(ctx)
	return u.Record, err
}

// Mend ends an update whose updater was killed. One that had not replaced the program is given up.
func Mend(ctx context.Context, folder Folder, id string, host Host) (Record, error) {
	return takeOver(ctx, folder, id, host, func(u *updater) error { return u.save() })
}

// takeOver calls first once it knows where the update stands, and then runs that to its end.
func takeOver(ctx context.Context, folder Folder, id string, host Host, first func(*updater) error) (Record, error) {
	unlock, err := folder.lock(ctx)
	if err != nil {
		return Record{}, err
	}
	defer unlock() //nolint:errcheck // The lock ends with the process.
	u := &updater{folder: folder, host: host}
	if u.Record, err = folder.read(id); err != nil || u.Done() {
		return u.Record, err
	}

	u.Mended, u.Updater = true, os.Getpid()
	_ = os.Remove(draftOf(u.Site.Program)) // There is one only after a kill in the middle of a copy.
	u.takeUp(ctx)
	if err = first(u); err == nil {
		err = u.run(ctx)
	}
	return u.Record, err
}

// takeUp finds where to go on. Any time may have passed, and the operator may have been at work.
func (u *updater) takeUp(ctx context.Context) {
	installed, _ := SumOf(u.Site.Program)
	switch {
	case u.Phase == Preparing, u.Phase == Canary:
		u.Outcome = Abandoned
	case installed != u.New.SHA256 && installed != u.Old.SHA256:
		u.note("program", time.Now(), "", errors.New("it has been replaced by other means since, and is left as it is"))
		u.Outcome = Abandoned
	case u.Phase == RollingBack, u.Phase == Repairing:
	case u.Phase == Stopping:
		if _, err := u.host.Look(ctx); !errors.Is(err, ErrGone) {
			u.Phase = Repairing // It gets one more look before it is stopped.
		}
	case installed == u.Old.SHA256 && u.Phase == Swapping:
		u.Outcome = Abandoned
	case installed == u.Old.SHA256:
		u.Phase = RollingBack
	default:
		u.swapped()
	}
}

func (u *updater) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	steps := map[Phase]func(context.Context){
		Preparing: u.prepare, Canary: u.tryCanary, Swapping: u.swap, Restarting: u.restart,
		Verifying: u.verifyNew, RollingBack: u.rollBack, Repairing: u.repair, Stopping: u.stop,
	}
	for !u.Done() {
		step, known := steps[u.Phase]
		if !known {
			return fmt.Errorf("this build does not know the phase %q; use the one that began the update", u.Phase)
		}
		// A step that was cut short has proved nothing, so its verdict is not stored.
		if step(ctx); ctx.Err() != nil {
			return ctx.Err()
		}
		if err := u.save(); err != nil {
			return err
		}
	}
	return nil
}

func (u *updater) save() error {
	if u.lap != nil {
		u.Downtime += u.lap().Seconds()
	}
	if u.Done() {
		u.folder.tidy(u.Record) // First, since whoever sees the end may stage the next candidate.
		u.Ended = time.Now()
	}
	return u.folder.save(u.Record)
}

// check tries something, puts it on the record, and reports whether it passed.
func (u *updater) check(name string, try func() (detail string, _ error)) bool {
	began := time.Now()
	detail, err := try()
	u.note(name, began, detail, err)
	return err == nil
}

func (u *updater) note(name string, began time.Time, detail string, err error) {
	if err != nil {
		detail = err.Error()
	}
	u.Checks = append(u.Checks, Check{Name: name, Passed: err == nil, Detail: detail, Millis: time.Since(began).Milliseconds()})
}
