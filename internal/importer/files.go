package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// marksMax is how many files are marked in one commit.
const marksMax = 1000

func (r run) carryFiles(ctx context.Context) error {
	for _, id := range r.agentIDs() {
		if !r.adopted(id, "") {
			r.report.Left.add("the workspace of agent "+id, awaitsConfig)
			continue
		}
		from, to := r.file.Agents[id].workspace, r.effective.Agents[id].Workspace
		if !exists(from) {
			r.report.Left.add(from, "this workspace does not exist")
		}
		if err := r.carryFolder(ctx, from, to, "."); err != nil {
			return err
		}
		if err := r.carryFolder(ctx, r.workshopOf(id), to, filepath.Join(".agents", "skills")); err != nil {
			return err
		}
	}
	if shared := filepath.Join(r.source.Home, ".agents", "skills"); exists(shared) {
		r.report.Left.add(shared, "it is not OpenClaw's alone; add it to agents.<id>.skill_dirs to keep using it")
	}
	r.report.Left.add("the skills that come with OpenClaw and its plugins", "they are part of that program; copy any that you use to %s", filepath.Join(r.effective.StateDir, "skills"))
	return r.carryFolder(ctx, filepath.Join(r.source.Dir, "skills"), filepath.Join(r.effective.StateDir, "skills"), ".")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// folderObstacle says why a folder is not copied, if there is a reason.
func (r run) folderObstacle(from, to string) string {
	switch {
	case within(from, to) && within(to, from):
		return "your config uses it where it is"
	case within(from, r.source.Dir), within(from, r.effective.StateDir), within(from, r.source.File):
		return "it holds a gateway's own state, with its keys; copy what the agent needs to " + to
	case within(from, to), within(r.source.Dir, to):
		return "the copy would be written into the source, at " + to
	}
	return ""
}

// carryFolder copies a folder to one below home, which no link on the way can lead out of.
func (r run) carryFolder(ctx context.Context, from, home, below string) error {
	to := filepath.Join(home, below)
	if !exists(from) {
		return nil
	}
	if why := r.folderObstacle(from, to); why != "" {
		r.report.Left.add(from, "%s", why)
		return nil
	}

	c := &copier{target: to, left: &r.report.Left}
	var err error
	if c.from, err = os.OpenRoot(from); err != nil {
		return err
	}
	defer c.from.Close()
	items, err := c.survey()
	if errors.Is(err, errTooLarge) {
		r.report.Left.add(from, "%v; name it as the workspace, or copy it to %s yourself", err, to)
		return nil
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", from, err)
	}

	if !r.rehearsal() || exists(to) {
		if c.to, err = makeRootBelow(home, below); err != nil {
			return fmt.Errorf("copy %s to %s: %w", from, to, err)
		}
		defer c.to.Close()
	}
	for batch := range slices.Chunk(items, marksMax) {
		if err := r.carryItems(ctx, c, batch); err != nil {
			return fmt.Errorf("copy %s to %s: %w", from, to, err)
		}
	}
	return nil
}

// carryItems marks items only once they are synced. One that a kill left unmarked is found to be the same.
func (r run) carryItems(ctx context.Context, c *copier, items []item) error {
	var fresh []item
	var marks []persistence.Record
	for _, it := range items {
		key := markKey("file", c.from.Name()+"\x00"+filepath.Join(c.target, it.name))
		had, err := r.get(ctx, key)
		switch {
		case err != nil:
			return err
		case had != nil:
			r.report.Files.Earlier += it.files()
			continue
		case !c.taken(it):
			fresh = append(fresh, it)
			r.report.Files.New += it.files()
		case c.same(it):
			r.report.Files.Earlier += it.files()
		default:
			c.keep(it)
			continue
		}
		marks = append(marks, mark(key))
	}
	if len(marks) == 0 || r.rehearsal() {
		return nil
	}
	if err := c.copy(fresh); err != nil {
		return err
	}
	return r.change(ctx, "import", "files", func(persistence.Claim) (persistence.Commit, error) { return persistence.Commit{Put: marks}, nil })
}
