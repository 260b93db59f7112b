package media

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/runes"
)

const (
	inbox = "inbox"

	stemBytesMax      = 120
	extensionBytesMax = 16
	namesMax          = 100 // tried for one file
)

// noRoom is a refusal by a quota, which has its own remedy.
type noRoom struct{ error }

// tag stands for one attachment of one message. No file can hold its own.
type tag [8]byte

func tagOf(id string, data []byte) tag {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", id)
	hash.Write(data)
	return tag(hash.Sum(nil))
}

func (t tag) String() string { return hex.EncodeToString(t[:]) }

// fileName is safe in a path, in a shell command and in a line of text.
type fileName struct{ stem, extension string }

// safeName keeps the letters and digits of any script. The stem may be empty.
func safeName(given string) fileName {
	given = given[strings.LastIndexAny(given, `/\`)+1:]
	words := strings.FieldsFunc(given, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '.' && r != '-'
	})
	name := strings.TrimRight(strings.Join(words, "_"), ".")

	extension := path.Ext(name)
	if len(extension) > extensionBytesMax {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	if path.Ext(stem) == ".tar" {
		stem, extension = strings.TrimSuffix(stem, ".tar"), ".tar"+extension
	}
	stem = runes.Prefix(stem, stemBytesMax)
	return fileName{strings.Trim(stem, "._-"), extension}
}

// save puts data in the workspace's inbox, on disk, and returns its path from the
// workspace. If an earlier call did so, it returns the same path. Two calls with
// one tag must not run at once.
func save(scope agent.Scope, name fileName, t tag, data []byte) (string, error) {
	if err := os.MkdirAll(scope.Workspace, 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(scope.Workspace) // The agent may have put links in the way.
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(inbox, 0o700); err != nil {
		return "", err
	}

	stem := path.Join(inbox, cmp.Or(name.stem, "file")+"-"+t.String()[:8])
	target := stem + name.extension
	for next := 2; next <= namesMax; next++ {
		_, err := root.Lstat(target)
		if errors.Is(err, fs.ErrNotExist) {
			if err := scope.CheckRoom(len(data)); err != nil {
				return "", noRoom{err}
			}
			err = create(root, target, path.Join(inbox, "."+t.String()+".part"), data)
		} else if err == nil && !holds(root, target, data) {
			target = fmt.Sprintf("%s-%d%s", stem, next, name.extension)
			continue
		}
		if err = cmp.Or(err, disk.SyncParents(root, target)); err != nil {
			return "", err
		}
		return target, nil
	}
	return "", fs.ErrExist
}

// create writes through a draft, so that a crash leaves no partial file at target.
// The next try has the same draft, and so clears it away.
func create(root *os.Root, target, draft string, data []byte) error {
	_ = root.Remove(draft)
	err := disk.Create(root.OpenFile, draft, 0o600, bytes.NewReader(data))
	if err == nil {
		err = root.Rename(draft, target)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}

// holds says that name is a plain file with exactly these bytes.
func holds(root *os.Root, name string, data []byte) bool {
	file, err := disk.OpenPlain(root.OpenFile, name)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() != int64(len(data)) {
		return false
	}

	stored := make([]byte, len(data))
	_, err = io.ReadFull(file, stored)
	return err == nil && bytes.Equal(stored, data)
}
