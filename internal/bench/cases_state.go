package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/internal/bench/stock"
)

const (
	compactWindow    = 6000
	backupFile       = "backup.tar.gz"
	importedMessages = 20
)

func stateCases() []Case {
	create := []string{"backup", "create", backupFile}
	return []Case{
		{
			Name: "compaction", About: "One session that keeps outgrowing a window of 6,000 tokens",
			Sizes: tenfold(200), Unit: "turns", Op: "turn", sizeMin: 150, run: compact,
		},
		manySessions().asked("search/sessions", "Searches for a word that no session has, and one that all have; the first reads them all", "pair", 21,
			func(ctx context.Context, r *rig) error {
				return r.fetch(ctx, fetch{"/sessions?limit=50&q=nonesuch", `"sessions":[]`}, fetch{"/sessions?limit=50&q=landlord", fmt.Sprint(`"total":`, r.Size)})
			}),
		backupCase("backup/create", "A backup of a gateway that is running", (*rig).storeSessions, create...),
		backupCase("backup/create/down", "A backup of a gateway that is down", (*rig).storeSessionsAndStop, create...),
		backupCase("backup/verify", "The check of a backup", (*rig).storeBackup, "backup", "verify", backupFile),
		backupCase("backup/restore", "A restore, which verifies first", (*rig).storeBackup, "backup", "restore", backupFile, "restored"),
		{
			Name: "import/openclaw", About: "An import of sessions of 20 messages",
			Sizes: tenfold(100), Unit: "sessions", Op: "session", run: importOpenClaw,
		},
	}
}

func compact(ctx context.Context, r *rig) error {
	var summaries atomic.Int64
	r.compactAt(compactWindow)
	r.play(func(asked *request) response {
		if wantsSummary(asked) {
			summaries.Add(1)
		}
		return response{Text: noted}
	})
	if err := r.start(ctx); err != nil {
		return err
	}
	if err := r.measure(ctx, r.Size, func(ctx context.Context) error { return r.talk(ctx, r.Size) }); err != nil {
		return err
	}
	if summaries.Load() == 0 {
		return errors.New("the session was never compacted")
	}
	r.note("mean", r.Seconds*1000/float64(r.Ops), "ms")
	r.note("summaries", float64(summaries.Load()), "")

	if err := r.kill(); err != nil {
		return err
	}
	if err := r.start(ctx); err != nil {
		return err
	}
	began := time.Now()
	err := r.talk(ctx, 1)
	r.noteTime("first turn after a kill", time.Since(began))
	return err
}

func (r *rig) storeBackup(ctx context.Context) error {
	if err := r.storeSessionsAndStop(ctx); err != nil {
		return err
	}
	return r.verb(ctx, backupFile, "backup", "create", backupFile)
}

// backupCase runs a verb that says how many sessions the backup has.
func backupCase(name, about string, prepare func(*rig, context.Context) error, args ...string) Case {
	return Case{
		Name: name, About: about, Sizes: tenfold(1000), Unit: "stored sessions", Op: "session",
		run: func(ctx context.Context, r *rig) error {
			if err := prepare(r, ctx); err != nil {
				return err
			}
			if err := r.measureVerb(ctx, fmt.Sprintf(`"sessions": %d,`, r.Size), args...); err != nil {
				return err
			}
			file, err := os.Stat(r.Path(backupFile))
			if err == nil {
				r.note("file", float64(file.Size())/1000, "KB")
			}
			return err
		},
	}
}

func importOpenClaw(ctx context.Context, r *rig) error {
	if err := stock.OpenClaw(r.Path(".openclaw"), r.URL, r.Size, importedMessages); err != nil {
		return err
	}
	entries := fmt.Sprintf(`"entries": %d,`, r.Size*importedMessages)
	return r.measureVerb(ctx, entries, "import", "openclaw", "--config", r.Path(".holdfast", "holdfast.yaml"))
}

// measureVerb runs one once, and counts an operation for each unit of the size.
func (r *rig) measureVerb(ctx context.Context, want string, args ...string) error {
	defer r.noteWhole("time")
	return r.measure(ctx, r.Size, func(ctx context.Context) error {
		return r.verb(ctx, want, slices.Concat(args, []string{"--json"})...)
	})
}
