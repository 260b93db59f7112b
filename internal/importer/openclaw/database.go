package openclaw

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/ncruces/go-sqlite3"
)

const (
	// The schemas that OpenClaw 2026.9.6 writes.
	stateSchema = 18
	agentSchema = 23
)

// database is a checked copy of one of OpenClaw's.
type database struct {
	path   string // of the original
	copied *snapshot
	conn   *sqlite3.Conn
	tables []string
}

// openDatabase returns nil if there is no such file.
func openDatabase(path string, schema int) (*database, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(path + "-wal"); err == nil {
			return nil, damaged(path, errors.New("it is gone, and only its log is left"))
		}
		return nil, nil
	}
	copied, err := takeSnapshot(path)
	if err != nil {
		return nil, fmt.Errorf("copy %s: %w", path, err)
	}
	db := &database{path: path, copied: copied}
	if db.conn, err = copied.connect(); err != nil {
		copied.close()
		return nil, damaged(path, err)
	}
	if err = db.checkSchema(schema); err == nil {
		err = db.checkPages()
	}
	if err != nil {
		db.close()
		return nil, err
	}
	return db, nil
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
	db.copied.close()
}
