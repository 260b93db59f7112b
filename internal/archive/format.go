// Package archive packs one tenant, or a whole gateway, into a stream and unpacks it again.
// It also sizes and removes a tenant's folder. A model may have made anything in that folder.
//
// An archive is a tar.gz with these members, in this order:
//
//	holdfast.json  the format version, and the head's checksum
//	head.json      the caller's own account of the tenant
//	files/...      the folder, each parent before what it holds
//	store/N        the store's entries, as lines of JSON
//	sha256         the checksum of the tar stream up to here
package archive

import (
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	formatVersion = 1

	manifestName = "holdfast.json"
	headName     = "head.json"
	filesPrefix  = "files/"
	storePrefix  = "store/"
	sumName      = "sha256"

	headBytesMax = 16 << 20
	pathBytesMax = 4096

	// A part of the store ends with the line that takes it past partBytes.
	partBytes    = 1 << 20
	partBytesMax = 2 * persistence.ValueBytesMax
)

// ErrInvalid reports an archive that this build cannot restore.
var ErrInvalid = errors.New("the archive cannot be used")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w; use another copy or make it again, and pass the file on unchanged", ErrInvalid, fmt.Errorf(format, args...))
}

// rebuildable reports whether a path is one of the top folders that no archive holds.
func rebuildable(path string) bool { return path == "search" || path == "cache" }

type manifest struct {
	Format  int    `json:"format"`
	HeadSum string `json:"head_sha256"`
}

// line is an entry of the store. Keys and names need not be UTF-8, and times need
// not have a year of four digits, so neither is a JSON string.
type line struct {
	Tenant  []byte                `json:"tenant,omitempty"` // only in a backup
	Sort    persistence.EntrySort `json:"sort"`
	Key     []byte                `json:"key,omitempty"`
	Expires *moment               `json:"expires,omitzero"`
	Kind    []byte                `json:"kind,omitempty"`
	Name    []byte                `json:"name,omitempty"`
	Busy    bool                  `json:"busy,omitempty"`
	Wake    *moment               `json:"wake,omitzero"`
	Value   []byte                `json:"value,omitempty"`
}

func lineOf(e persistence.Entry) line {
	return line{
		Sort: e.Sort, Key: []byte(e.Key), Expires: momentOf(e.Expires), Value: e.Value,
		Kind: []byte(e.Kind), Name: []byte(e.Name), Busy: e.Agenda.Busy, Wake: momentOf(e.Agenda.Wake),
	}
}

func (l line) entry() persistence.Entry {
	return persistence.Entry{
		Sort: l.Sort, Key: persistence.Key(l.Key), Expires: l.Expires.time(), Value: l.Value,
		Kind: string(l.Kind), Name: string(l.Name), Agenda: persistence.Agenda{Busy: l.Busy, Wake: l.Wake.time()},
	}
}

// moment is Unix seconds and nanoseconds, or nil for the zero time.
type moment [2]int64

func momentOf(t time.Time) *moment {
	if t.IsZero() {
		return nil
	}
	return &moment{t.Unix(), int64(t.Nanosecond())}
}

func (m *moment) time() time.Time {
	if m == nil {
		return time.Time{}
	}
	return time.Unix(m[0], m[1])
}
