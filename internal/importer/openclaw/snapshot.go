package openclaw

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/holdfast-gateway/holdfast/internal/disk"
)

const copyTries = 3

var errChanging = errors.New("it keeps changing; stop OpenClaw first")

// snapshot is a copy of a database and its logs as they were at one instant, and the file system
// through which SQLite reads it. It holds keys, so its files have no name on disk: they go when
// the process does, however that ends.
type snapshot struct {
	name  string
	files map[string]vfs.File
}

var _ vfs.VFS = (*snapshot)(nil)

func takeSnapshot(path string) (*snapshot, error) {
	suffixes := []string{"", "-wal", "-journal"}
	stamps := func() (all string) {
		for _, suffix := range suffixes {
			if info, err := os.Stat(path + suffix); err == nil {
				all += fmt.Sprintln(suffix, info.Size(), info.ModTime().UnixNano())
			}
		}
		return all
	}
	for range copyTries {
		s, before := &snapshot{name: rand.Text(), files: map[string]vfs.File{}}, stamps()
		for _, suffix := range suffixes {
			if err := s.add(s.name+suffix, path+suffix); err != nil {
				s.close()
				return nil, err
			}
		}
		if stamps() == before {
			return s, nil
		}
		s.close()
	}
	return nil, errChanging
}

// add copies a file. One that is absent is empty, which to SQLite is the same.
func (s *snapshot) add(name, path string) error {
	out, _, err := vfs.Find("").Open("", vfs.OPEN_TEMP_DB|vfs.OPEN_CREATE|vfs.OPEN_READWRITE|vfs.OPEN_DELETEONCLOSE)
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	s.files[name] = out

	in, err := disk.OpenPlain(os.OpenFile, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer in.Close()

	if _, err := io.Copy(io.NewOffsetWriter(out, 0), in); err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder with room for it", err)
	}
	return nil
}

func (s *snapshot) connect() (*sqlite3.Conn, error) {
	vfs.Register(s.name, s)
	return sqlite3.OpenFlags("file:"+s.name+"?vfs="+s.name, sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
}

func (s *snapshot) close() {
	vfs.Unregister(s.name)
	for _, file := range s.files {
		_ = file.Close() // It is thrown away.
	}
}

// kept outlives SQLite's use of it, since a file with no name cannot be opened again.
type kept struct{ vfs.File }

func (kept) Close() error { return nil }

func (s *snapshot) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if file := s.files[name]; file != nil {
		return kept{file}, flags, nil
	}
	return nil, flags, sqlite3.CANTOPEN
}

func (s *snapshot) Delete(name string, _ bool) error {
	if file := s.files[name]; file != nil {
		return file.Truncate(0)
	}
	return nil
}

func (s *snapshot) Access(name string, _ vfs.AccessFlag) (bool, error) {
	if file := s.files[name]; file != nil {
		size, err := file.Size()
		return size > 0, err
	}
	return false, nil
}

func (s *snapshot) FullPathname(name string) (string, error) { return name, nil }
