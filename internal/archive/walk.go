package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// openLevelsMax is how many folders a walk keeps open. From deeper ones it climbs
// back through "..", so no nesting exhausts descriptors, the stack or a path's length.
const openLevelsMax = 32

// node is a name in an open folder, and what it was when the walk came to it.
type node struct {
	parent int // valid during the call that gets the node
	name   string
	depth  int // zero for the top
	stat   unix.Stat_t
}

type identity struct{ device, inode uint64 }

func identify(stat *unix.Stat_t) identity {
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // The types differ between systems.
}

func (n node) is(kind uint32) bool { return n.mode()&unix.S_IFMT == kind }

func (n node) mode() uint32 {
	return uint32(n.stat.Mode) //nolint:unconvert // The types differ between systems.
}

func (n node) diskBytes() int64 { return n.stat.Blocks * 512 }

// open follows no link and waits for no FIFO. If the owner lacks some of the
// permissions in need, it adds them, and the caller takes them back with relock.
func (n node) open(flags int, need uint32) (*os.File, error) {
	if n.mode()&need != need {
		_ = chmodAt(n.parent, n.name, n.mode()&^unix.S_IFMT|need) // If it matters, the open fails.
	}
	fd, err := unix.Openat(n.parent, n.name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}

	var now unix.Stat_t
	if err := unix.Fstat(fd, &now); err != nil || identify(&now) != identify(&n.stat) || !(node{stat: now}).is(n.mode()&unix.S_IFMT) {
		return nil, errors.Join(errChanged, err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), n.name), nil
}

func (n node) relock(file *os.File, need uint32) {
	if n.mode()&need != need {
		_ = unix.Fchmod(int(file.Fd()), n.mode()&^unix.S_IFMT) // It fails where open's change did.
	}
}

var errChanged = errors.New("it changed while it was read; suspend the tenant and try again")

// walker visits a tree in the order of names. What vanishes meanwhile is left out.
type walker struct {
	need  uint32                  // the permissions that it gives itself in a folder, while it is there
	visit func(node) error        // for a folder, before its content, which fs.SkipDir leaves out
	leave func(node) error        // if set, for a folder after its content
	shut  func(node, error) error // if set, for a folder that cannot be opened

	levels []level
}

// level is a folder that the walk is in.
type level struct {
	node
	file  *os.File // nil while the walk is below it, unless it is near the top
	names []string // those still to visit
}

func (w *walker) walk(dir string) error {
	dir = filepath.Clean(dir)
	above, err := os.Open(filepath.Dir(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return w.walkIn(above, filepath.Base(dir), dir)
}

// walkBelow starts at a clean path in a root, and reaches it through no link that leaves that.
func (w *walker) walkBelow(root *os.Root, path string) error {
	above, err := root.Open(filepath.Dir(path) + "/.") // Without the dot, a FIFO would block.
	if err != nil {
		return err
	}
	return w.walkIn(above, filepath.Base(path), path)
}

// walkIn starts at a name in an open folder, which it closes. Its errors call the start dir.
func (w *walker) walkIn(above *os.File, top, dir string) (err error) {
	w.levels = []level{{node: node{stat: unix.Stat_t{Mode: unix.S_IRWXU}}, file: above, names: []string{top}}}
	defer w.abandon()

	for len(w.levels) > 1 || len(w.levels[0].names) > 0 {
		here := &w.levels[len(w.levels)-1]
		name := here.name
		if len(here.names) == 0 {
			err = w.ascend()
		} else {
			name, here.names = here.names[0], here.names[1:]
			err = w.step(node{parent: int(here.file.Fd()), name: name, depth: len(w.levels) - 1})
		}
		if err != nil && !errors.Is(err, fs.SkipDir) && err != unix.ENOENT { //nolint:errorlint // Only the walk's own calls.
			return fmt.Errorf("%q under %s: %w", name, dir, err)
		}
	}
	return nil
}

func (w *walker) step(n node) error {
	if err := unix.Fstatat(n.parent, n.name, &n.stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	if err := w.visit(n); err != nil || !n.is(unix.S_IFDIR) {
		return err
	}

	file, err := n.open(unix.O_DIRECTORY, w.need)
	if err != nil && w.shut != nil {
		return w.shut(n, err)
	} else if err != nil {
		return err
	}
	if above := &w.levels[n.depth]; n.depth > openLevelsMax {
		_ = above.file.Close() // It was only read.
		above.file = nil
	}
	names, err := file.Readdirnames(0)
	slices.Sort(names)
	w.levels = append(w.levels, level{node: n, file: file, names: names})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (w *walker) ascend() error {
	done, err := w.pop()
	if err != nil || w.leave == nil {
		return err
	}
	done.parent = int(w.levels[done.depth].file.Fd())
	return w.leave(done)
}

// pop closes the deepest folder, and has the one above it open unless it fails.
func (w *walker) pop() (done node, err error) {
	here := w.levels[len(w.levels)-1]
	w.levels = w.levels[:len(w.levels)-1]
	if here.file == nil {
		return here.node, errChanged
	}
	defer here.file.Close()
	defer here.relock(here.file, w.need)

	if len(w.levels) > 0 && w.levels[here.depth].file == nil {
		above := &w.levels[here.depth]
		if above.file, err = (node{parent: int(here.file.Fd()), name: "..", stat: above.stat}).open(unix.O_DIRECTORY, 0); err != nil {
			return here.node, errChanged
		}
	}
	return here.node, nil
}

func (w *walker) abandon() {
	for len(w.levels) > 0 {
		_, _ = w.pop() // The walk has its error already.
	}
}
