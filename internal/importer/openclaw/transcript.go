package openclaw

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ncruces/go-sqlite3"

	"github.com/holdfast-gateway/holdfast/internal/disk"
)

// inflatedBytesMax bounds one compressed event, or one archive.
const inflatedBytesMax = 1 << 30

// Transcript is all that was said in a session.
type Transcript struct {
	// Windows holds the events of each of its conversations. The model read only the last.
	Windows [][]*Event
	// Abandoned counts the messages on branches that were left.
	Abandoned int
}

// Transcript reads a session's.
func (a *Agent) Transcript(session Session) (Transcript, error) {
	inflater, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(inflatedBytesMax))
	if err != nil {
		return Transcript{}, err
	}
	defer inflater.Close()

	t := Transcript{Windows: make([][]*Event, len(session.windows))}
	seen := map[string]bool{}
	for i, id := range slices.Backward(session.windows) {
		w := window{Agent: a, inflater: inflater, key: session.Key}
		if err := w.read(id); err != nil {
			return t, err
		}
		branch, left := activeBranch(w.events)
		// A window may begin with a copy of the one before.
		t.Windows[i] = slices.DeleteFunc(branch, func(e *Event) bool { return e.ID != "" && seen[e.ID+string(e.Written)] })
		for _, e := range t.Windows[i] {
			if i > 0 {
				seen[e.ID+string(e.Written)] = true
			}
		}
		t.Abandoned += left
	}
	return t, nil
}

// window reads one conversation.
type window struct {
	*Agent
	inflater *zstd.Decoder
	key      string
	events   []*Event
}

func (w *window) read(id string) error {
	if w.db.has("session_transcript_cold_archives") {
		const query = `SELECT archive_name, archive_sha256, archive_blob FROM session_transcript_cold_archives WHERE session_id = ?`
		if err := w.db.each(query, w.readArchive, id); err != nil {
			return err
		}
	}
	const query = `SELECT event_json, event_zstd, created_at FROM transcript_events WHERE session_id = ? ORDER BY seq`
	return w.db.each(query, func(row *sqlite3.Stmt) (err error) {
		text := row.ColumnRawText(0)
		if packed := row.ColumnRawBlob(1); len(packed) > 0 {
			if text, err = w.inflater.DecodeAll(packed, nil); err != nil {
				return w.unreadable()
			}
		}
		return w.add(text, row.ColumnInt64(2))
	}, id)
}

func (w *window) unreadable() error {
	return fmt.Errorf("event %d of the session %q cannot be read", len(w.events)+1, w.key)
}

func (w *window) add(text []byte, storedMS int64) error {
	event, err := parseEvent(text, time.UnixMilli(storedMS))
	if err != nil {
		return w.unreadable()
	}
	w.events = append(w.events, event)
	return nil
}

// readArchive reads a conversation that was moved to cold storage: into a blob, or a file.
func (w *window) readArchive(row *sqlite3.Stmt) error {
	name, digest, packed := row.ColumnText(0), row.ColumnText(1), row.ColumnRawBlob(2)
	if len(packed) == 0 {
		dir := filepath.Dir(w.db.path)
		if filepath.Base(dir) == "agent" {
			dir = filepath.Join(filepath.Dir(dir), "sessions")
		}
		file, err := disk.OpenPlain(os.OpenFile, filepath.Join(dir, "cold", filepath.Base(name)))
		if err != nil {
			return err
		}
		packed, err = io.ReadAll(io.LimitReader(file, inflatedBytesMax))
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	lines, err := w.inflater.DecodeAll(packed, nil)
	if err != nil || fmt.Sprintf("%x", sha256.Sum256(packed)) != digest {
		return fmt.Errorf("the archive %s has been altered", name)
	}

	for line := range bytes.Lines(lines) {
		var record struct {
			Kind string `json:"kind"`
			Row  struct {
				Event    string `json:"event_json"`
				StoredMS int64  `json:"created_at"`
			} `json:"row"`
		}
		if err = decode("the archive "+name, line, &record); err == nil && record.Kind == "event" {
			err = w.add([]byte(record.Row.Event), record.Row.StoredMS)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
