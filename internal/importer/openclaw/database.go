package openclaw

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ncruces/go-sqlite3"
)

const (
	// The schemas that OpenClaw 2026.9.6 writes.
	stateSchema = 18
	agentSchema = 23

	copyTries = 3
)

var errChanging = errors.New("it keeps changing; stop OpenClaw first")

// database is a checked copy of one of OpenClaw's.
type database struct {
	path   string // of the original
	conn   *sqlite3.Conn
	tables []string
}

// openDatabase returns nil if there is no such file. The copy has no name by the time that it
// returns, so it goes when the process does, however that ends.
func openDatabase(path string, schema int) (*database, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(path + "-wal"); err == nil {
			return nil, damaged(path, errors.New("it is gone, and only its log is left"))
		}
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "holdfast-import-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder with room for a copy of %s", err, path)
	}
	defer os.RemoveAll(dir)

	copied := filepath.Join(dir, "copy.sqlite")
	if err := copyAtRest(path, copied); err != nil {
		return nil, fmt.Errorf("copy %s to TMPDIR: %w", path, err)
	}
	db := &database{path: path}
	if db.conn, err = sqlite3.OpenFlags(copied, sqlite3.OPEN_READWRITE); err != nil {
		return nil, damaged(path, err)
	}
	if err = db.checkSchema(schema); err == nil {
		_ = os.RemoveAll(dir) // All its files are open now, and the next check is the long one.
		err = db.checkPages()
	}
	if err != nil {
		db.close()
		return nil, err
	}
	return db, nil
}

// copyAtRest copies a database and its logs as they were at one instant.
func copyAtRest(from, to string) error {
	suffixes := []string{"", "-wal", "-journal"}
	stamps := func() (all string) {
		for _, suffix := range suffixes {
			if info, err := os.Stat(from + suffix); err == nil {
				all += fmt.Sprintln(suffix, info.Size(), info.ModTime().UnixNano())
			}
		}
		return all
	}
	for range copyTries {
		before := stamps()
		for _, suffix := range suffixes {
			_ = os.Remove(to + suffix) // It is there only after an earlier try.
			if err := copyFile(from+suffix, to+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if stamps() == before {
			return nil
		}
	}
	return errChanging
}

func copyFile(from, to string) error {
	in, err := openFile(from)
	if err != nil {
		return err
	}
	defer in.Close()

	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

func (db *database) checkSchema(wanted int) error {
	// An exclusive lock keeps the log's index in memory. The checks on columns cost more than all else.
	const settings = `PRAGMA locking_mode = EXCLUSIVE; PRAGMA query_only = ON; PRAGMA trusted_schema = OFF;
		PRAGMA ignore_check_constraints = ON; PRAGMA temp_store = MEMORY`
	if err := db.conn.Exec(settings); err != nil {
		return damaged(db.path, err)
	}
	var found int
	if err := db.each(`PRAGMA user_version`, func(row *sqlite3.Stmt) error { found = row.ColumnInt(0); return nil }); err != nil {
		return err
	}
	switch {
	case found == 0:
		return damaged(db.path, errors.New("it is empty, or not one of OpenClaw's"))
	case found < wanted:
		return fmt.Errorf("%s has schema %d, and the import reads %d; update OpenClaw to 2026.9.6, and run `openclaw doctor --fix`", db.path, found, wanted)
	case found > wanted:
		return fmt.Errorf("%s has schema %d, and the import reads %d, that of OpenClaw 2026.9.6; use a newer Holdfast", db.path, found, wanted)
	}
	return db.each(`SELECT name FROM sqlite_schema WHERE type = 'table'`, func(row *sqlite3.Stmt) error {
		db.tables = append(db.tables, row.ColumnText(0))
		return nil
	})
}

func (db *database) checkPages() error {
	return db.each(`PRAGMA integrity_check(1)`, func(row *sqlite3.Stmt) error {
		if verdict := row.ColumnText(0); verdict != "ok" {
			return errors.New(verdict)
		}
		return nil
	})
}

// has is for the tables that OpenClaw makes at their first use.
func (db *database) has(table string) bool { return slices.Contains(db.tables, table) }

// each calls read for every row. Any error, its own too, means that the database is damaged.
func (db *database) each(query string, read func(row *sqlite3.Stmt) error, texts ...string) error {
	statement, _, err := db.conn.Prepare(query)
	if err != nil {
		return damaged(db.path, err)
	}
	defer statement.Close()

	for i, text := range texts {
		err = errors.Join(err, statement.BindText(i+1, text))
	}
	for err == nil && statement.Step() {
		err = read(statement)
	}
	if err := errors.Join(err, statement.Err()); err != nil {
		return damaged(db.path, err)
	}
	return nil
}

// close has nothing to report, since the copy is thrown away.
func (db *database) close() {
	_, _ = db.conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true)
	_ = db.conn.Close()
}
