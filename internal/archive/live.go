package archive

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// reopensMax is how often a backup looks again at a file that is replaced under it.
const reopensMax = 10

var errShrunk = errors.New("it shrank while it was read, and ends in zeros")

// miss fails an export. A backup goes on, since one tenant's odd file must not cost everyone theirs.
func (p *packer) miss(name string, why error) error {
	if p.gaps == nil {
		return why
	}
	if !errors.Is(why, unix.ENOENT) {
		p.gaps.add(name, why)
	}
	return nil
}

// reopen takes whatever file has the node's name by now, as after a save by rename.
func (p *packer) reopen(n *node, err error) bool {
	return p.gaps != nil && errors.Is(err, errChanged) &&
		unix.Fstatat(n.parent, n.name, &n.stat, unix.AT_SYMLINK_NOFOLLOW) == nil && n.is(unix.S_IFREG)
}

// fill makes up the size that a member's header has promised.
func (p *packer) fill(name string, missing int64) error {
	if p.gaps == nil {
		return errChanged
	}
	p.gaps.add(name, errShrunk)
	_, err := io.CopyN(p.out, zeros{}, missing)
	return err
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
