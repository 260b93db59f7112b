package archive

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"time"

	"golang.org/x/sys/unix"
)

// An archive spells out the holes of a sparse file, which cost its maker nothing.
// A file counts as sparse if it is thinner than a file system would compress it.
const (
	sparseRatio    = 64
	sparseBytesMax = 4 << 30
)

// packer writes what a walk finds.
type packer struct {
	out     *tar.Writer
	folders []string            // the paths of those that the walk is in, by depth
	written map[identity]string // the files that have more names, under their first
	sparse  int64
	buffer  []byte

	tree  Tree
	gaps  *Gaps // nil unless the files are live: see miss
	bytes int64 // counted in place of writing, if out is nil
}

func newPacker(out *tar.Writer) *packer {
	return &packer{out: out, written: map[identity]string{}, buffer: make([]byte, bufferBytes)}
}

func packFiles(out *tar.Writer, dir string) error {
	return newPacker(out).packTree(Tree{Dir: dir, Skip: rebuildable})
}

func (p *packer) packTree(tree Tree) error {
	p.tree, p.folders = tree, []string{tree.Name}
	w := walker{need: unix.S_IRUSR | unix.S_IXUSR, visit: p.pack}
	w.shut = func(n node, err error) error {
		if n.depth == 0 {
			return err
		}
		return p.miss(p.folders[n.depth], err)
	}
	return w.walk(tree.Dir)
}

func (p *packer) pack(n node) error {
	name := p.tree.Name
	switch {
	case n.depth > 0:
		name = path.Join(p.folders[n.depth-1], n.name)
	case !n.is(unix.S_IFDIR):
		return errors.New("it is not a folder; put the folder itself there")
	case name == "":
		return nil
	}

	switch {
	case n.depth > 0 && p.tree.Skip != nil && p.tree.Skip(name):
		return fs.SkipDir
	case len(name) > pathBytesMax:
		return cmp.Or(p.miss(name, fmt.Errorf("the path %.100q... is longer than %d bytes; move or remove it", name, pathBytesMax)), fs.SkipDir)
	case n.is(unix.S_IFDIR):
		p.folders = append(p.folders[:n.depth], name)
	}
	if p.out == nil {
		p.bytes += min(n.stat.Size, n.diskBytes())
		return nil
	}
	return p.member(n, name)
}

func (p *packer) member(n node, name string) error {
	header := &tar.Header{
		Name: filesPrefix + name, Mode: int64(n.mode() & 0o777), ModTime: time.Unix(n.stat.Mtim.Unix()),
		Format: tar.FormatPAX, // The others round times.
	}

	switch {
	case n.is(unix.S_IFDIR):
		header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
		return p.out.WriteHeader(header)
	case n.is(unix.S_IFLNK):
		return p.link(n, name, header)
	case n.is(unix.S_IFREG):
		return p.file(n, name, header)
	}
	return nil
}

func (p *packer) link(n node, name string, header *tar.Header) error {
	size, err := unix.Readlinkat(n.parent, n.name, p.buffer)
	if err != nil {
		return p.miss(name, err)
	}
	header.Typeflag, header.Linkname = tar.TypeSymlink, string(p.buffer[:size])
	return p.out.WriteHeader(header)
}

func (p *packer) file(n node, name string, header *tar.Header) error {
	if first, found := p.written[identify(&n.stat)]; found && n.stat.Nlink > 1 {
		header.Typeflag, header.Linkname = tar.TypeLink, first
		return p.out.WriteHeader(header)
	}

	file, err := n.open(unix.O_RDONLY, unix.S_IRUSR)
	for tries := 0; tries < reopensMax && p.reopen(&n, err); tries++ {
		file, err = n.open(unix.O_RDONLY, unix.S_IRUSR)
	}
	if err != nil {
		return p.miss(name, err)
	}
	defer file.Close()
	n.relock(file, unix.S_IRUSR)

	if n.stat.Size/sparseRatio > n.diskBytes() {
		if n.stat.Size > sparseBytesMax-p.sparse {
			return p.miss(name, fmt.Errorf("with %q, sparse files come to more than %d GiB; remove it", header.Name, sparseBytesMax>>30))
		}
		p.sparse += n.stat.Size
	}
	if n.stat.Nlink > 1 {
		p.written[identify(&n.stat)] = header.Name
	}
	header.Typeflag, header.Size = tar.TypeReg, n.stat.Size
	if err := p.out.WriteHeader(header); err != nil {
		return err
	}
	copied, err := io.CopyBuffer(p.out, io.LimitReader(file, header.Size), p.buffer)
	if err == nil && copied < header.Size {
		return p.fill(name, header.Size-copied)
	}
	return err
}
