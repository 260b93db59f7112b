package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Save puts the stream that write makes in a new, private file, or leaves nothing. It checks
// the stream as [Verify] would. If path is a folder, the file is named for the time.
func Save(ctx context.Context, path string, keys Keys, progress Progress, write func(context.Context, io.Writer) error) (Summary, error) {
	path, err := fileFor(path, keys)
	if err != nil {
		return Summary{}, err
	}
	d, err := newDraft(path)
	if err != nil {
		return Summary{}, fmt.Errorf("%w; name a file in a folder that this user can write", err)
	}
	defer d.discard()

	file, err := os.OpenFile(d.path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Summary{}, err
	}
	defer file.Close()
	locked, err := keys.lock(file)
	if err != nil {
		return Summary{}, err
	}
	summary, err := checkedCopy(ctx, locked, progress, write)
	if err != nil {
		return Summary{}, err
	}

	summary.File, summary.Encrypted, err = path, keys.Locks(), locked.Close()
	if err == nil {
		summary.Bytes, err = file.Seek(0, io.SeekCurrent)
	}
	if err := errors.Join(err, file.Sync(), requireAbsent(path)); err != nil { // One may have come meanwhile.
		return Summary{}, err
	}
	return summary, d.publish(os.Rename)
}

// checkedCopy reads the stream beside its writer. The error of whichever fails first is the cause.
func checkedCopy(ctx context.Context, file io.Writer, progress Progress, write func(context.Context, io.Writer) error) (Summary, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	stream, to := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		if err := write(ctx, io.MultiWriter(file, to)); err != nil {
			fail(err)
		}
		_ = to.Close() // A pipe's never fails.
	}()

	r, err := beginReading(ctx, stream, "Copying", progress)
	if err == nil {
		err = r.check()
	}
	if err != nil {
		fail(err)
	}
	_ = stream.Close()
	<-written
	if ctx.Err() != nil {
		return Summary{}, context.Cause(ctx)
	}
	return r.summary, nil
}

func fileFor(path string, keys Keys) (string, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, namePrefix+time.Now().UTC().Format("20060102-150405")+".tar.gz")
		if keys.Locks() {
			path += ".age"
		}
	} else if strings.HasSuffix(path, "/") {
		return "", fmt.Errorf("there is no folder %s; make it, or name a file", path)
	}
	if err := requireAbsent(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func requireAbsent(path string) error {
	_, err := os.Lstat(path)
	if err == nil {
		return fmt.Errorf("%s already exists, and a backup replaces nothing; name another file", path)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
