package importer

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/internal/disk"
)

// writersMax is how many files or sessions are synced at once, so that they share the disk's flushes.
const writersMax = 16

// copier copies from one folder to another. An agent could write in both, so it follows no link
// out of either, and waits on no pipe.
type copier struct {
	from, to *os.Root // to is nil in a rehearsal, if there is no such folder yet
	target   string   // the path of to
	left     *notes
}

// taken also counts a name that cannot be reached, as below a file.
func (c *copier) taken(it item) bool {
	if c.to == nil {
		return false
	}
	_, err := c.to.Lstat(it.name)
	return !errors.Is(err, fs.ErrNotExist)
}

func (c *copier) same(it item) bool {
	return !slices.ContainsFunc(it.nodes, func(n node) bool {
		if n.mode.IsDir() {
			return false
		}
		if n.link != "" {
			link, _ := c.to.Readlink(n.name)
			return link != n.link
		}
		copied := contentDigest(c.to, n.name)
		return copied == "" || copied != contentDigest(c.from, n.name)
	})
}

// contentDigest is empty for a file that cannot be read.
func contentDigest(root *os.Root, name string) string {
	file, err := disk.OpenPlain(root.OpenFile, name)
	if err != nil {
		return ""
	}
	defer file.Close()

	sum, err := disk.Sum(io.LimitReader(file, folderBytesMax))
	if err != nil {
		return ""
	}
	return sum
}

// copy returns once the items are synced under their names.
func (c *copier) copy(items []item) error {
	staged := func(i int) string { return filepath.Join(staging, strconv.Itoa(i)) }
	return withStaging(c.to, func() error {
		var writers errgroup.Group
		writers.SetLimit(writersMax)
		for i, it := range items {
			writers.Go(func() error { return c.stage(it, staged(i)) })
		}
		if err := writers.Wait(); err != nil {
			return err
		}

		folders := map[string]bool{}
		for i, it := range items {
			switch err := publish(c.to, staged(i), it.name); {
			case errors.Is(err, fs.ErrExist): // As where letter case does not tell two names apart.
				c.keep(it)
			case err != nil:
				return err
			}
			for dir := it.name; dir != "."; folders[dir] = true {
				dir = filepath.Dir(dir)
			}
		}
		for dir := range folders {
			writers.Go(func() error { return disk.SyncFolder(c.to.OpenFile, dir) })
		}
		return writers.Wait()
	})
}

func (c *copier) keep(it item) {
	c.left.add(filepath.Join(c.from.Name(), it.name), "%s has another of that name, which is kept", c.target)
}

func (c *copier) stage(it item, staged string) error {
	var folders []string
	for _, n := range it.nodes {
		name := staged + strings.TrimPrefix(n.name, it.name)
		if err := c.stageNode(n, name); err != nil {
			return err
		}
		if n.mode.IsDir() {
			folders = append(folders, name)
		}
	}
	for _, name := range folders {
		if err := disk.SyncFolder(c.to.OpenFile, name); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) stageNode(n node, staged string) error {
	switch {
	case n.mode.IsDir():
		return c.to.Mkdir(staged, 0o700)
	case n.link != "":
		return c.to.Symlink(n.link, staged)
	}
	file, err := disk.OpenPlain(c.from.OpenFile, n.name)
	if err != nil {
		return err
	}
	defer file.Close()
	return disk.Create(c.to.OpenFile, staged, 0o600|n.mode&0o100, io.LimitReader(file, folderBytesMax))
}
