package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Summary is what a backup was found to hold, having been read to its end.
type Summary struct {
	File      string `json:"file"`
	Bytes     int64  `json:"bytes"`
	Encrypted bool   `json:"encrypted"`
	Origin

	Tenants  int          `json:"tenants"`
	Sessions int          `json:"sessions"`
	Records  int          `json:"records"`
	Blobs    int          `json:"blobs"`
	Files    int          `json:"files"`
	Gaps     archive.Gaps `json:"gaps"`
}

// Progress hears how far a step has come, in bytes of content. The total is an estimate.
type Progress func(step string, done, total int64)

// reading is one pass over a backup.
type reading struct {
	archive *archive.StateReader
	head    head
	summary Summary
}

func beginReading(ctx context.Context, stream io.Reader, step string, progress Progress) (*reading, error) {
	source, text, err := archive.OpenState(ctx, stream)
	if err != nil {
		return nil, err
	}
	r := &reading{archive: source}
	if json.Unmarshal(text, &r.head) != nil || r.head.Taken.IsZero() {
		return nil, fmt.Errorf("%w: it describes no gateway; give a file that `holdfast backup create` wrote", archive.ErrInvalid)
	}
	r.summary.Origin = r.head.Origin

	if done := int64(0); progress != nil {
		source.Progress = func(bytes int) {
			done += int64(bytes)
			progress(step, done, r.head.Bytes)
		}
	}
	return r, nil
}

// check reads the rest, and counts it.
func (r *reading) check() (err error) {
	s := &r.summary
	if s.Files, s.Gaps, err = r.archive.Files(""); err != nil {
		return err
	}

	var last persistence.Tenant
	sessions := string(persistence.SnapshotsKey(session.KindName))
	for owned, err := range r.archive.Entries {
		if err != nil {
			return err
		}
		if owned.Tenant != last {
			last, s.Tenants = owned.Tenant, s.Tenants+1
		}
		if strings.HasPrefix(string(owned.Key), sessions) {
			s.Sessions++
		}
		switch owned.Sort {
		case persistence.RecordEntry:
			s.Records++
		case persistence.BlobEntry:
			s.Blobs++
		}
	}
	return nil
}

// Verify reads all of a backup, and changes nothing. Progress may be nil.
func Verify(ctx context.Context, path string, keys Keys, progress Progress) (Summary, error) {
	r, err := readFile(ctx, path, keys, "Checking", progress, (*reading).check)
	if err != nil {
		return Summary{}, err
	}
	return r.summary, nil
}

func readFile(ctx context.Context, path string, keys Keys, step string, progress Progress, use func(*reading) error) (*reading, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; name the one that `holdfast backup create` wrote", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	stream, encrypted, err := keys.open(file)
	if err != nil {
		return nil, err
	}
	r, err := beginReading(ctx, stream, step, progress)
	if err != nil {
		return nil, err
	}
	r.summary.Bytes, r.summary.Encrypted = info.Size(), encrypted
	if r.summary.File, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	return r, use(r)
}
