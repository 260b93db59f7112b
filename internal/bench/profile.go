package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"syscall"
)

const (
	// ProfileVariable names a folder, in the environment of a process that is to keep a [Profile] there.
	ProfileVariable = "HOLDFAST_CPU_PROFILE"
	// ProfileSignal has such a process finish its profile, and start another.
	ProfileSignal = syscall.SIGUSR1

	profileSuffix = ".pprof"
)

// Profile starts a CPU profile of this process. It appears in dir, as PID.pprof, once it is finished.
func Profile(dir string) (finish func() error, err error) {
	file, err := os.CreateTemp(dir, "profile")
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return errors.Join(file.Close(), os.Rename(file.Name(), profileOf(dir, os.Getpid())))
	}, nil
}

func profileOf(dir string, pid int) string { return filepath.Join(dir, fmt.Sprint(pid, profileSuffix)) }

// beginProfiles drops what has been profiled so far, and returns the function that keeps what follows.
func (r *rig) beginProfiles(ctx context.Context) (keep func() error, err error) {
	if r.bench.ProfileDir == "" {
		return func() error { return nil }, nil
	}
	finish := func() error { return r.cutProfile(ctx) }
	if err := errors.Join(finish(), r.eachProfile(os.Remove)); err != nil {
		return nil, err
	}
	if r.embedded {
		finish, err = Profile(r.Path())
	}
	return func() error { return errors.Join(finish(), r.eachProfile(r.keepProfile)) }, err
}

func (r *rig) cutProfile(ctx context.Context) error {
	for _, gateway := range r.gateways() {
		if err := syscall.Kill(gateway.PID(), ProfileSignal); err != nil {
			return err
		}
		err := until(ctx, "the gateway's profile", func() (bool, error) {
			_, err := os.Stat(profileOf(r.Path(), gateway.PID()))
			return err == nil, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) eachProfile(do func(path string) error) error {
	entries, err := os.ReadDir(r.Path())
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), profileSuffix) {
			err = errors.Join(err, do(r.Path(entry.Name())))
		}
	}
	return err
}

// keepProfile copies it, since the folders may be on two disks.
func (r *rig) keepProfile(path string) error {
	profile, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s.%d.%d%s", strings.ReplaceAll(r.name, "/", "-"), r.Size, len(r.Profiles)+1, profileSuffix)
	kept := filepath.Join(r.bench.ProfileDir, name)
	r.Profiles = append(r.Profiles, kept)
	return os.WriteFile(kept, profile, 0o600)
}
