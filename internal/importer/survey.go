package importer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/paths"
)

const (
	folderFilesMax = 200_000
	folderBytesMax = 10 << 30
)

var errTooLarge = errors.New("it has over 200,000 files or 10 GiB")

// item is what is copied whole or not at all: a file or a link, or a skill or a repository, which
// would be spoilt if it were mixed with another.
type item struct {
	name  string
	nodes []node // itself, and all below it
}

type node struct {
	name string
	mode fs.FileMode
	link string
}

func (it item) files() (count int) {
	for _, n := range it.nodes {
		if !n.mode.IsDir() {
			count++
		}
	}
	return count
}

func (c *copier) survey() (items []item, err error) {
	var files, bytes int64
	err = c.walk(".", func(name string, info fs.FileInfo) error {
		if files, bytes = files+1, bytes+info.Size(); files > folderFilesMax || bytes > folderBytesMax {
			return errTooLarge
		}
		n := node{name: name, mode: info.Mode()}
		if why := c.examine(&n); why != "" {
			c.left.add(filepath.Join(c.from.Name(), name), "%s", why)
			return nil
		}
		switch last := len(items) - 1; {
		case last >= 0 && strings.HasPrefix(name, items[last].name+"/"):
			items[last].nodes = append(items[last].nodes, n)
		case !info.IsDir() || c.indivisible(name):
			items = append(items, item{name, []node{n}})
		}
		return nil
	})
	return items, err
}

// walk is not that of io/fs, which refuses a name that is not UTF-8.
func (c *copier) walk(dir string, visit func(name string, info fs.FileInfo) error) error {
	names, err := c.list(dir)
	if errors.Is(err, fs.ErrPermission) && dir != "." {
		c.left.add(filepath.Join(c.from.Name(), dir), "it cannot be read")
		return nil
	}
	for _, base := range names {
		name := filepath.Join(dir, base)
		info, err := c.from.Lstat(name)
		if name == staging || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = visit(name, info)
		}
		if err == nil && info.IsDir() {
			err = c.walk(name, visit)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (c *copier) list(dir string) ([]string, error) {
	folder, err := c.from.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()

	names, err := folder.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

func (c *copier) indivisible(dir string) bool {
	names, _ := c.list(dir) // The walk reports a folder that cannot be read.
	return filepath.Base(dir) == ".git" || paths.Spelling(names, "SKILL.md") != ""
}

// examine reads a link, and says why a node cannot be copied, if there is a reason.
func (c *copier) examine(n *node) string {
	switch {
	case n.mode&fs.ModeSymlink != 0:
		n.link, _ = c.from.Readlink(n.name)
		if n.link == "" || filepath.IsAbs(n.link) || !filepath.IsLocal(filepath.Join(filepath.Dir(n.name), n.link)) {
			return "it is a link that leaves its folder, or is absolute; copy what it points to"
		}
	case n.mode.IsRegular():
		file, err := disk.OpenPlain(c.from.OpenFile, n.name)
		if err != nil {
			return "it cannot be read"
		}
		_ = file.Close()
	case !n.mode.IsDir():
		return "it is not a plain file"
	}
	return ""
}
