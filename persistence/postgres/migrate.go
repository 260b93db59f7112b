package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

//go:embed schema.sql
var firstSchema string

// migrations returns the steps to each format, from nothing. A released step never changes.
func migrations() []string { return []string{firstSchema} }

const (
	migrationPatience = time.Hour

	// doorSQL lets one process at a time migrate, or begin a lease. The number spells our name.
	doorSQL = `SELECT pg_advisory_xact_lock(x'686f6c6466617374'::bigint)`

	// CREATE SCHEMA IF NOT EXISTS needs a right that the owner of a ready-made schema may lack.
	createSchemaSQL = `DO $$ BEGIN
		IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'holdfast') THEN CREATE SCHEMA holdfast; END IF;
	END $$`
)

// readFormat sets s.format, and refuses one that is too new.
func (s *Store) readFormat(ctx context.Context, conn *pgx.Conn) error {
	var made bool
	err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relname = 'format' AND nspname = 'holdfast')`).Scan(&made)
	if err != nil || !made {
		return err
	}
	if err := conn.QueryRow(ctx, `SELECT version FROM holdfast.format`).Scan(&s.format); err != nil {
		return err
	}
	return s.knows(s.format)
}

func (s *Store) knows(format int) error {
	if format > len(s.migrations) {
		return fmt.Errorf("%w (found v%d, this build reads up to v%d); upgrade the gateway, or restore a backup from before the upgrade",
			persistence.ErrFormatTooNew, format, len(s.migrations))
	}
	return nil
}

func (s *Store) current(format int) error {
	switch {
	case format == 0:
		return fmt.Errorf("%w; start the gateway once, or check the database's name in store.url", ErrNoState)
	case format < len(s.migrations):
		return fmt.Errorf("it has format v%d, and this build reads v%d; start the gateway anew, which migrates it", format, len(s.migrations))
	}
	return nil
}

// migrate takes all steps in one transaction, and only while nobody has a lease, who would go on
// writing the older format.
func (s *Store) migrate(ctx context.Context) error {
	if s.format == len(s.migrations) {
		return nil
	}
	return s.contend(ctx, "", s.term, func() (done bool, _ error) {
		err := s.db.try(ctx, s.db.calls, migrationPatience, func(ctx context.Context, conn *pgx.Conn) error {
			return pgx.BeginFunc(ctx, conn, func(pgx.Tx) (err error) {
				done, err = s.takeSteps(ctx, conn)
				return err
			})
		})
		return done, err
	})
}

func (s *Store) takeSteps(ctx context.Context, conn *pgx.Conn) (done bool, _ error) {
	if _, err := conn.Exec(ctx, `SET LOCAL lock_timeout = 0; SET LOCAL enable_seqscan = on; `+doorSQL); err != nil {
		return false, err
	}
	if err := s.readFormat(ctx, conn); err != nil || s.format == len(s.migrations) {
		return true, err
	}

	if s.format > 0 {
		var inUse bool
		if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM leases)`).Scan(&inUse); err != nil || inUse {
			return false, err
		}
		s.db.log.WithField("from", s.format).WithField("to", len(s.migrations)).Info("migrating the database")
	} else if _, err := conn.Exec(ctx, createSchemaSQL); err != nil {
		return false, err
	}

	for n := s.format; n < len(s.migrations); n++ {
		if _, err := conn.Exec(ctx, s.migrations[n]); err != nil {
			return false, fmt.Errorf("migrate to format v%d, which has changed nothing: %w", n+1, err)
		}
	}
	_, err := conn.Exec(ctx, `UPDATE format SET version = $1`, len(s.migrations))
	return true, err
}
