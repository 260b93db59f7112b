package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

const (
	// leaveTime is how long a gateway gets to end, beyond its drain.
	leaveTime = 15 * time.Second
	// stopTime is the drain of a gateway that answers and has failed. What that cuts short is recovered.
	stopTime = 5 * time.Minute
	// managerTime covers a manager's own wait before it restarts a service, which is 10 s for launchd.
	managerTime = 15 * time.Second
	custodyTime = time.Hour
)

// process returns the gateway's pid, or zero if it has ended. A gateway that restarts in
// place holds no lock for a moment.
func (l *Local) process() int {
	if l.pid != 0 && syscall.Kill(l.pid, 0) == nil {
		return l.pid
	}
	l.pid = 0
	if pid, held := badger.Holder(l.folder.StateDir); held && pid != os.Getpid() {
		return pid
	}
	return 0
}

// Restart implements [Host]. The gateway keeps its pid, so a service manager sees no exit.
func (l *Local) Restart(ctx context.Context) error {
	// A backup that has begun since the update did would have this refused, which is no fault of either build.
	await(ctx, custodyTime, func() bool { return service.CheckCustody(l.folder.StateDir) == nil })
	restart, err := l.gateway.Restart(ctx)
	if client.Temporary(err) {
		return nil // It is ending already.
	} else if err != nil {
		return err
	}
	drained := await(ctx, time.Duration(restart.Drain)*time.Second+leaveTime, func() bool {
		status, err := l.gateway.Status(ctx)
		return err != nil || status.Boot.Boot != restart.Boot
	})
	if !drained {
		return errors.New("the gateway has not ended its drain in time")
	}
	return nil
}

// Start implements [Host].
func (l *Local) Start(ctx context.Context) error {
	if l.manager != nil {
		// A user who may not start a system's service can still wait for its manager to.
		_ = l.manager.Start(ctx)
		l.awaited = time.Now().Add(managerTime)
		return nil
	}

	log := l.log
	if log == nil {
		file, err := os.OpenFile(l.folder.path("gateway.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		defer file.Close()
		log = file
	}
	cmd := exec.Command(l.site.Program, l.site.Args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = l.site.Dir, log, log, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	l.pid = cmd.Process.Pid
	go func() { _ = cmd.Wait() }() // Or one that has ended would still seem to be there.
	return nil
}

// Stop implements [Host].
func (l *Local) Stop(ctx context.Context) error {
	// From inside the unit that would end this process too, and leave nobody to start the next gateway.
	if l.manager != nil && !l.site.Confined {
		_ = l.manager.Stop(ctx) // If it refuses this user, the signals remain.
	}
	l.awaited = time.Time{}
	patience := leaveTime
	if _, err := l.Look(ctx); err == nil {
		patience += stopTime
	}

	pid := l.process()
	ended := func() bool { return l.process() != pid }
	if pid == 0 {
		return nil
	}
	if _ = syscall.Kill(pid, syscall.SIGTERM); await(ctx, patience, ended) {
		return nil
	}
	_, l.pid = syscall.Kill(pid, syscall.SIGKILL), 0 // From here the lock tells, since its parent may never collect it.
	if !await(ctx, leaveTime, ended) {
		return fmt.Errorf("the gateway, pid %d, does not end", pid)
	}
	return nil
}

func await(ctx context.Context, limit time.Duration, done func() bool) bool {
	for began := time.Now(); !done(); {
		if time.Since(began) > limit || pause(ctx, followGap) != nil {
			return false
		}
	}
	return true
}
