package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	serverVersionMin = 15
	connectPatience  = 5 * time.Second
)

// sessionSettings override the server's and the role's.
//
// Every statement here is written for one index. A plan is kept while its table grows from nothing,
// so the planner gets no choice. A bitmap scan would also not mark the dead entries that it passes.
const sessionSettings = `
	SET search_path = holdfast;
	SET default_transaction_isolation = 'read committed';
	SET plan_cache_mode = force_generic_plan;
	SET enable_seqscan = off;
	SET enable_bitmapscan = off;
	SET max_parallel_workers_per_gather = 0;
	SET jit = off;
	SET statement_timeout = 0;
	SET lock_timeout = '500ms';
	SET idle_in_transaction_session_timeout = '10s';
	SET idle_session_timeout = 0;
	SET tcp_keepalives_idle = 30;
	SET tcp_keepalives_interval = 10;
	SET tcp_keepalives_count = 3;
	SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
	SELECT current_setting('server_version_num')::int / 10000 >= %d, current_setting('fsync')::bool, pg_is_in_recovery()`

// parseURL never quotes the URL, nor a complaint of pgx's that may.
func parseURL(url string, readOnly bool) (*pgxpool.Config, error) {
	unusable := errors.New("store.url is not a PostgreSQL URL; write postgres://user:password@host:5432/database, " +
		"with any of @ / ? # % in the password as %40 %2F %3F %23 %25, and check its parameters, in which @ is %40 too")

	// A part of such a password would be taken for the host or the database, which errors name.
	_, rest, _ := strings.Cut(url, "://")
	if last := strings.LastIndexByte(rest, '@'); url == "" || strings.ContainsAny(rest[:max(last, 0)], "@/?#") {
		return nil, unusable
	}
	config, err := pgxpool.ParseConfig(url)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("store.url names a file that cannot be read: %w", file)
	}
	if err != nil && strings.Contains(err.Error(), "failed to configure TLS") {
		return nil, fmt.Errorf("store.url: %w; %s", errors.Unwrap(err), tlsRemedy)
	}
	if err != nil {
		return nil, unusable
	}

	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectPatience)
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false } // Calls are repeated instead.
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error { return prepareSession(ctx, conn, readOnly) }
	return config, nil
}

// prepareSession checks each connection, since a later one may reach another server.
func prepareSession(ctx context.Context, conn *pgx.Conn, readOnly bool) error {
	ctx, cancel := context.WithTimeout(ctx, conn.Config().ConnectTimeout)
	defer cancel()

	settings := fmt.Sprintf("SET default_transaction_read_only = %t;"+sessionSettings, readOnly, serverVersionMin)
	results, err := conn.PgConn().Exec(ctx, settings).ReadAll()
	if err != nil {
		return err
	}

	facts := results[len(results)-1].Rows[0]
	recent, syncs, standby := string(facts[0]) == "t", string(facts[1]) == "t", string(facts[2]) == "t"
	switch {
	case !recent:
		return fmt.Errorf("the server is PostgreSQL %s; upgrade it to %d or later", conn.PgConn().ParameterStatus("server_version"), serverVersionMin)
	case readOnly:
		return nil
	case !syncs:
		return errors.New("the server runs with fsync off, so a power cut would lose work; set fsync = on in postgresql.conf")
	case standby:
		return errStandby
	}
	return nil
}
