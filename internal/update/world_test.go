package update

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// world is a [Host] whose programs are text files, which hold their version.
type world struct {
	t      *testing.T
	plan   Plan
	builds map[string]Build

	running   string // "" while the gateway is down
	boots     int
	repairs   int
	footprint Footprint

	// What is wrong with the new build.
	failsCanary, crashes, deaf, migrates, hidesFormat, curable bool
	// What is wrong with the old one, once the gateway has restarted.
	oldIsDeaf, oldCrashes bool

	// fuse is how many more moments pass before the updater is killed. Each call has one before it and one after.
	fuse int
}

func newWorld(t *testing.T) *world {
	dir := t.TempDir()
	w := &world{t: t, running: "old", boots: 1, footprint: Footprint{Format: 1, Config: "as it was"}, builds: map[string]Build{}}
	w.plan = Plan{ID: "1", Folder: Folder{StateDir: dir}, Site: Site{Program: filepath.Join(dir, "holdfast")}, Staged: true, Timeout: time.Second}
	require.NoError(t, w.plan.Folder.create())
	for version, path := range map[string]string{"old": w.plan.Site.Program, "new": w.plan.Folder.candidate("1")} {
		require.NoError(t, os.WriteFile(path, []byte(version), 0o750))
		sum, err := SumOf(path)
		require.NoError(t, err)
		w.builds[version] = Build{Version: version, SHA256: sum}
	}
	return w
}

func (w *world) read(path string) string {
	text, err := os.ReadFile(path)
	require.NoError(w.t, err)
	return string(text)
}

func (w *world) installed() string { return w.read(w.plan.Site.Program) }

func (w *world) update() Record {
	record, err := Run(w.t.Context(), w.plan, w, func() {})
	require.NoError(w.t, err)
	return record
}

func (w *world) mend() Record {
	record, err := Mend(w.t.Context(), w.plan.Folder, w.plan.ID, w)
	require.NoError(w.t, err)
	return record
}

// killed runs an updater with a fuse, and reports whether that burnt down.
func (w *world) killed(fuse int, updater func() Record) bool {
	w.fuse = fuse
	killed, ended := true, make(chan struct{})
	go func() {
		defer close(ended)
		updater()
		killed = false
	}()
	<-ended
	w.fuse = 0
	return killed
}

func (w *world) moment() {
	if w.fuse--; w.fuse == 0 {
		runtime.Goexit()
	}
}

func (w *world) do(effect func()) error {
	w.moment()
	effect()
	w.moment()
	return nil
}

func (w *world) boot() {
	w.running = w.installed()
	w.boots++
	switch {
	case w.running == "old":
		require.Equal(w.t, 1, w.footprint.Format, "the old build was run on a migrated state")
		if w.oldCrashes {
			w.running = ""
		}
		return
	case w.migrates:
		w.footprint.Format = 2
	}
	if w.crashes {
		w.running = ""
	}
}

func (w *world) Identify(_ context.Context, program string) (Build, error) {
	w.moment()
	return w.builds[w.read(program)], nil
}

func (w *world) Canary(context.Context, string) (string, error) {
	if w.moment(); w.failsCanary {
		return "", errors.New("the config has an unknown key")
	}
	return "it boots", nil
}

func (w *world) Footprint() (Footprint, error) {
	if w.moment(); w.hidesFormat && w.boots > 1 {
		return Footprint{}, errors.New("the format file is damaged")
	}
	return w.footprint, nil
}

func (*world) Backup(Footprint) string { return "the vault" }

func (w *world) Look(context.Context) (Sight, error) {
	if w.running == "" {
		return Sight{}, ErrGone
	}
	sight := Sight{Build: w.builds[w.running], Boot: w.boots, Channels: []string{"telegram"}}
	if w.running == "new" && w.deaf || w.running == "old" && w.oldIsDeaf && w.boots > 1 {
		sight.Channels = nil
	}
	return sight, nil
}

func (w *world) Restart(context.Context) error { return w.do(w.boot) }

func (w *world) Start(context.Context) error {
	require.Empty(w.t, w.running, "a second gateway was started")
	return w.do(w.boot)
}

func (w *world) Stop(context.Context) error { return w.do(func() { w.running = "" }) }

func (w *world) Repair(context.Context) error {
	return w.do(func() {
		if w.repairs++; w.curable {
			w.crashes, w.deaf, w.oldIsDeaf = false, false, false
		}
	})
}

// Watch has a moment in each lap, which comes just before a record is stored.
func (w *world) Watch(context.Context) func() time.Duration {
	w.moment()
	return func() time.Duration {
		w.moment()
		return 0
	}
}
