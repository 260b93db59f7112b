package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// A backup is an archive of a whole gateway. It has a manifest of its own name, so that
// no import takes it for a tenant. Its lines name their tenants, and after its files
// come the gaps in them.
const (
	stateManifestName = "holdfast-backup.json"
	gapsName          = "gaps.json"
	gapsListedMax     = 100
)

// Tree is a folder of a backup, which others may be writing.
type Tree struct {
	Dir  string
	Name string // a folder at the top of the backup, or "" for the top itself
	// Skip, if set, leaves out what is at a path within the backup.
	Skip func(path string) bool
}

// Gaps are the files that a backup does not have as they were.
type Gaps struct {
	Count int      `json:"count"`
	First []string `json:"first,omitempty"` // each a path and a reason
}

func (g *Gaps) add(path string, why error) {
	if g.Count++; len(g.First) < gapsListedMax {
		g.First = append(g.First, fmt.Sprintf("%.300s: %v", path, why))
	}
}

// WriteState streams a backup to w. It calls head once the store's instant is fixed, and reads
// the trees after that, so neither is older than the store.
func WriteState(ctx context.Context, w io.Writer, dump iter.Seq2[persistence.Owned, error], head func() ([]byte, error), trees []Tree) error {
	next, stop := iter.Pull2(dump)
	defer stop()
	owned, err, more := next()
	if err != nil {
		return err
	}
	text, headErr := head()
	if headErr != nil {
		return headErr
	}

	lines := func(yield func(line, error) bool) {
		for ; more; owned, err, more = next() {
			l := lineOf(owned.Entry)
			if l.Tenant = []byte(owned.Tenant); !yield(l, err) {
				return
			}
		}
	}
	return write(ctx, w,
		func(out writer) error { return out.head(stateManifestName, text) },
		func(out writer) error { return out.trees(trees) },
		func(out writer) error { return out.lines(lines) },
	)
}

func (w writer) trees(trees []Tree) error {
	p := newPacker(w.Writer)
	p.gaps = &Gaps{}
	for _, tree := range trees {
		if err := p.packTree(tree); err != nil {
			return err
		}
	}
	text, err := json.Marshal(p.gaps)
	if err != nil {
		return err
	}
	return w.member(gapsName, text)
}

// TreeBytes returns about how much content a backup of some trees has.
func TreeBytes(trees []Tree) int64 {
	p := newPacker(nil)
	p.gaps = &Gaps{}
	for _, tree := range trees {
		_ = p.packTree(tree) // The backup itself reports what is wrong.
	}
	return p.bytes
}

// StateReader is a backup whose head has been read. Call Files, and then Entries.
// Only the end of those shows that it is whole.
type StateReader struct {
	*Reader
	// Progress, if set, is told the size of each piece of content that has been read.
	Progress func(bytes int)
}

// OpenState reads the start of a backup, and returns the head that [WriteState] was given.
func OpenState(ctx context.Context, r io.Reader) (*StateReader, []byte, error) {
	a, head, err := open(ctx, r, stateManifestName)
	return &StateReader{Reader: a}, head, err
}

// Files unpacks the files into an empty folder and syncs them, or only checks them if dir is "".
func (a *StateReader) Files(dir string) (files int, gaps Gaps, err error) {
	u := newUnpacker()
	u.progress = a.Progress
	if dir == "" {
		err = a.eachFile(u.check)
	} else {
		err = a.unpackFiles(u, dir)
	}
	if err != nil {
		return 0, gaps, err
	}

	text, err := a.whole(gapsName)
	if err == nil && json.Unmarshal(text, &gaps) != nil {
		err = invalid("%s was altered", gapsName)
	}
	return u.files, gaps, err
}

// Entries yields the store's entries, each of them valid, and last any fault of the backup as a whole.
func (a *StateReader) Entries(yield func(persistence.Owned, error) bool) {
	err := a.next()
	if err == nil {
		err = a.eachLine(func(l line) error {
			owned := persistence.Owned{Tenant: persistence.Tenant(l.Tenant), Entry: l.entry()}
			if err := errors.Join(owned.Tenant.Validate(), owned.Validate(owned.Tenant)); err != nil {
				return invalid("it holds what no store does (%w)", err)
			}
			if a.Progress != nil {
				a.Progress(len(owned.Key) + len(owned.Value))
			}
			return goOn(yield(owned, nil))
		})
	}
	if err != nil && !errors.Is(err, errEnough) {
		yield(persistence.Owned{}, err)
	}
}
