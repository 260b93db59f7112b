package archive

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// paddingBytesMax is what may follow the last member: tar's end mark, in whole records.
const paddingBytesMax = 10 << 10

// Reader is an archive whose head has been read.
type Reader struct {
	zipped *gzip.Reader
	tar    *tar.Reader
	sum    hash.Hash
	ctx    context.Context
	member *tar.Header // the one that is being read
}

// Open reads the start of an archive, and returns the head that [Write] was given.
func Open(r io.Reader) (archive *Reader, head []byte, err error) {
	return open(context.Background(), r, manifestName)
}

func open(ctx context.Context, r io.Reader, manifestName string) (_ *Reader, head []byte, err error) {
	a := &Reader{sum: sha256.New(), ctx: ctx}
	if a.zipped, err = gzip.NewReader(bufio.NewReaderSize(r, bufferBytes)); errors.Is(err, gzip.ErrHeader) {
		return nil, nil, invalid("it is not a tar.gz file")
	} else if err != nil {
		return nil, nil, unreadable(err)
	}
	a.tar = tar.NewReader(io.TeeReader(a.zipped, a.sum))

	text, err := a.nextWhole(manifestName)
	if err != nil {
		return nil, nil, a.otherSort(manifestName, err)
	}
	var m manifest
	switch err := json.Unmarshal(text, &m); {
	case m.Format > formatVersion:
		return nil, nil, fmt.Errorf("%w: it has format %d, and this build reads up to %d; upgrade the gateway", ErrInvalid, m.Format, formatVersion)
	case err != nil || m.Format < 1:
		return nil, nil, invalid("%s does not hold a format version", manifestName)
	}

	if head, err = a.nextWhole(headName); err != nil {
		return nil, nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(head)) != m.HeadSum {
		return nil, nil, invalid("%s was altered", headName)
	}
	return a, head, nil
}

// otherSort explains a first member that is not the one wanted, if it is the other sort's.
func (a *Reader) otherSort(wanted string, err error) error {
	switch {
	case a.member == nil, a.member.Name == wanted:
	case a.member.Name == stateManifestName:
		return fmt.Errorf("%w: it is a backup of a whole gateway; give it to `holdfast backup restore`", ErrInvalid)
	case a.member.Name == manifestName:
		return fmt.Errorf("%w: it is the export of one tenant; give it to `holdfast tenants import`", ErrInvalid)
	}
	return err
}

// Restore reads the rest into a tenant and a folder, and syncs both. If either has
// anything, it changes nothing and returns [persistence.ErrNotEmpty]. After any
// other error the caller erases the tenant and calls [Remove].
//
// Only the end shows that an archive is whole, so none of the tenant's actors may
// run before Restore has returned. Call it once.
func (a *Reader) Restore(ctx context.Context, store persistence.Store, tenant persistence.Tenant, dir string) error {
	a.ctx = ctx
	// The files are unpacked within the load, which has by then found the tenant empty.
	err := store.Load(ctx, tenant, func(yield func(persistence.Entry, error) bool) {
		err := a.unpackFiles(newUnpacker(), dir)
		if err == nil {
			err = a.eachLine(func(l line) error { return goOn(yield(l.entry(), nil)) })
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(persistence.Entry{}, err)
		}
	})
	if err != nil {
		return fmt.Errorf("import %q: %w", tenant, err)
	}
	return nil
}

func (a *Reader) next() (err error) {
	if a.member, err = a.tar.Next(); err != nil {
		return unreadable(err)
	}
	return a.ctx.Err()
}

func unreadable(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return invalid("it is cut short")
	}
	return invalid("it cannot be read to its end (%w)", err)
}

// content is the current member. Its errors blame the archive, and not the disk that it goes to.
type content struct{ *Reader }

func (c content) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.tar.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreadable(err)
	}
	return n, err
}

func (a *Reader) nextWhole(name string) ([]byte, error) {
	if err := a.next(); err != nil {
		return nil, err
	}
	return a.whole(name)
}

func (a *Reader) whole(name string) ([]byte, error) {
	if a.member.Name != name || a.member.Size > headBytesMax {
		return nil, invalid("it has %.100q, of %d bytes, where it should have %s", a.member.Name, a.member.Size, name)
	}
	return io.ReadAll(content{a})
}

var errEnough = errors.New("the loop has ended")

func goOn(more bool) error {
	if !more {
		return errEnough
	}
	return nil
}

// eachLine reads the store's members from the current one on, and then the archive's end.
func (a *Reader) eachLine(visit func(line) error) error {
	for strings.HasPrefix(a.member.Name, storePrefix) {
		if err := a.part(visit); err != nil {
			return err
		}
		if err := a.next(); err != nil {
			return err
		}
	}
	return a.finish()
}

func (a *Reader) part(visit func(line) error) error {
	lines := json.NewDecoder(io.LimitReader(content{a}, partBytesMax))
	for {
		var l line
		switch err := lines.Decode(&l); {
		case errors.Is(err, io.EOF) && a.member.Size <= partBytesMax:
			return nil
		case err != nil && !errors.Is(err, ErrInvalid) && a.ctx.Err() == nil:
			return invalid("%.100q does not hold entries (%w)", a.member.Name, err)
		case err != nil:
			return err
		}
		if err := visit(l); err != nil {
			return err
		}
	}
}

// finish checks the sum, and reads on to the end, where gzip checks its own.
func (a *Reader) finish() error {
	want := hex.EncodeToString(a.sum.Sum(nil))
	found, err := a.whole(sumName)
	if err != nil {
		return err
	}
	if string(found) != want {
		return invalid("it was altered, as its checksum does not match")
	}

	rest, err := io.ReadAll(io.LimitReader(a.zipped, paddingBytesMax+1))
	if err != nil {
		return unreadable(err)
	}
	if len(rest) > paddingBytesMax || strings.Trim(string(rest), "\x00") != "" {
		return invalid("something was added after its end")
	}
	return nil
}
