package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const bufferBytes = 64 << 10

// Write streams a tenant's head, its folder and its part of the store to w. The
// store's part is from one instant; the files are so only if nothing writes them.
// After an error, what w has got is an archive that Restore refuses.
func Write(ctx context.Context, w io.Writer, store persistence.Store, tenant persistence.Tenant, dir string, head []byte) error {
	if len(head) > headBytesMax {
		return fmt.Errorf("the tenant's settings have %d bytes, and an archive holds %d; shorten them", len(head), headBytesMax)
	}
	lines := func(yield func(line, error) bool) {
		for entry, err := range store.Dump(ctx, tenant) {
			if !yield(lineOf(entry), err) {
				return
			}
		}
	}
	err := write(ctx, w,
		func(out writer) error { return out.head(manifestName, head) },
		func(out writer) error { return packFiles(out.Writer, dir) },
		func(out writer) error { return out.lines(lines) },
	)
	if err != nil {
		return fmt.Errorf("export %q: %w", tenant, err)
	}
	return nil
}

// write makes an archive of some parts and their checksum.
func write(ctx context.Context, w io.Writer, parts ...func(writer) error) error {
	buffered, sum := bufio.NewWriterSize(w, bufferBytes), sha256.New()
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // It only checks the level.
	out := writer{tar.NewWriter(io.MultiWriter(watched{ctx}, sum, zipped))}

	for _, part := range parts {
		if err := part(out); err != nil {
			return err
		}
	}
	for _, step := range []func() error{
		func() error { return out.begin(sumName, 2*sha256.Size) },
		func() error { _, err := fmt.Fprintf(out, "%x", sum.Sum(nil)); return err },
		out.Close, zipped.Close, buffered.Flush,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// watched fails every write once a context has ended.
type watched struct{ ctx context.Context }

func (w watched) Write(p []byte) (int, error) { return len(p), w.ctx.Err() }

type writer struct{ *tar.Writer }

func (w writer) begin(name string, size int) error {
	return w.WriteHeader(&tar.Header{Name: name, Size: int64(size), Mode: 0o600, ModTime: time.Now().Truncate(time.Second)})
}

func (w writer) member(name string, content []byte) error {
	if err := w.begin(name, len(content)); err != nil {
		return err
	}
	_, err := w.Write(content)
	return err
}

func (w writer) head(name string, head []byte) error {
	text, err := json.Marshal(manifest{Format: formatVersion, HeadSum: fmt.Sprintf("%x", sha256.Sum256(head))})
	if err != nil {
		return err
	}
	if err := w.member(name, text); err != nil {
		return err
	}
	return w.member(headName, head)
}

// lines cuts a dump into parts, since tar wants each member's size first.
func (w writer) lines(dump iter.Seq2[line, error]) error {
	var part bytes.Buffer
	lines, parts := json.NewEncoder(&part), 0
	flush := func() error {
		defer part.Reset()
		parts++
		return w.member(fmt.Sprintf("%s%06d", storePrefix, parts), part.Bytes())
	}

	for l, err := range dump {
		if err == nil {
			err = lines.Encode(l)
		}
		if err == nil && part.Len() >= partBytes {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	return flush()
}
