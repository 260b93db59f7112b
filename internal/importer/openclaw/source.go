// Package openclaw reads what OpenClaw keeps on disk: its config, its secrets and its databases.
//
// It writes nothing there. A database is read from a private copy, since even a reader of SQLite
// may change the files beside it. It runs no program that the config names.
package openclaw

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrDamaged reports a source that cannot be read as OpenClaw wrote it.
var ErrDamaged = errors.New("OpenClaw's state is damaged")

func damaged(file string, cause error) error {
	return fmt.Errorf("%w: %s: %w; run `openclaw doctor`, or restore it from a backup", ErrDamaged, file, cause)
}

// Place says where an installation is.
type Place struct {
	Dir  string // its state directory, absolute
	File string // its config, absolute
	Home string // what ~ stands for
	// Getenv reads the importer's own environment.
	Getenv func(string) string
}

// Path returns a path of the config's as an absolute one.
func (p Place) Path(path string) string {
	switch {
	case path == "~/.openclaw" || strings.HasPrefix(path, "~/.openclaw/"):
		if filepath.Base(p.Dir) == ".openclaw" { // It may have been copied from another home.
			return filepath.Join(filepath.Dir(p.Dir), path[1:])
		}
		fallthrough
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(p.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(p.File), path)
}

// Source is an open installation.
type Source struct {
	Place
	Config *Setting
	State  State
	Agents []*Agent // those that have a database, by id

	variables map[string]string // that its own files define
}

// Open reads an installation, and checks each of its databases.
func Open(place Place) (*Source, error) {
	s := &Source{Place: place}
	if err := s.read(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Source) read() (err error) {
	if _, err := os.Stat(s.File); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s; name OpenClaw's folder with --from", s.File)
	}
	if s.Config, err = s.readConfig(); err != nil {
		return err
	}
	state := filepath.Join(s.Dir, "state", "openclaw.sqlite")
	if s.State, err = readState(state); err != nil {
		return err
	}
	if err := s.readVariables(); err != nil {
		return err
	}
	s.expand(s.Config, false)
	if err := s.openAgents(); err != nil {
		return err
	}
	// It holds limits on commands, so to go on without it could allow more.
	if _, err := os.Stat(state); err != nil && len(s.Agents) > 0 {
		return damaged(state, errors.New("it is gone"))
	}
	return nil
}

// Close frees the copies of its databases.
func (s *Source) Close() {
	for _, a := range s.Agents {
		a.db.close()
	}
}

// LegacyFiles lists the files in which releases before SQLite kept their state.
func (s *Source) LegacyFiles() []string {
	var found []string
	for _, pattern := range []string{
		"cron/jobs.json", "credentials/*-allowFrom.json", "exec-approvals.json",
		"agents/*/sessions/sessions.json", "agents/*/agent/auth-profiles.json",
	} {
		names, _ := fs.Glob(os.DirFS(s.Dir), pattern) // It fails only for a bad pattern.
		found = append(found, names...)
	}
	return found
}

// OtherFolders lists those that hold something of the user's which has no place in Holdfast.
func (s *Source) OtherFolders() (found []string) {
	for _, name := range []string{"browser", "canvas", "extensions", "hooks", "media/inbound", "sandboxes"} {
		if entries, _ := os.ReadDir(filepath.Join(s.Dir, name)); len(entries) > 0 {
			found = append(found, filepath.Join(s.Dir, name))
		}
	}
	return found
}
