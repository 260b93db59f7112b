package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// source is the text of a config file, and the place that it speaks for.
type source struct {
	path   string // absolute; empty if there is no home for the default file
	text   string
	exists bool
}

// readSource reads the file that path or the environment names, or else the
// default one, which may be absent. The result has its path even after an error.
// It adds to env the variables that are kept beside the file.
func readSource(path string, env environment) (source, error) {
	var s source
	var err error
	if s.path, err = env.configPath(path); err == nil {
		s.text, err = readText(s.path)
	}
	s.exists = err == nil

	if s.path != "" {
		if err := env.addKept(s.path); err != nil {
			return s, err
		}
	}

	optional := path == "" && env[fileVariable] == ""
	if s.exists || optional && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNoHome)) {
		return s, nil
	}
	return s, fmt.Errorf("read the config file: %w; check the path, or run `holdfast init` to create it", err)
}

func (env environment) configPath(path string) (string, error) {
	return env.absolute(cmp.Or(path, env[fileVariable], fileDefault), "")
}

// readText stops one byte past the largest file that parse accepts.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()

	data, err := io.ReadAll(io.LimitReader(file, fileBytesMax+1))
	return string(data), err
}

func (s source) digest() string {
	sum := sha256.Sum256([]byte(s.text))
	return hex.EncodeToString(sum[:6])
}

// writePrivate replaces a file, atomically and durably, with one that only its owner can read.
func writePrivate(path, text string) error {
	folder := filepath.Dir(path)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // At worst, a private file is left behind.

	if _, err := file.WriteString(text); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}

	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
