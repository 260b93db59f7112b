package postgres

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

// kill leaves what a process does that gets SIGKILL: its lease, and no lock.
func kill(t *testing.T, s *Store) {
	s.closed.Store(true)
	s.lease.Load().stop()
	s.db.close()
	if s.lock != nil {
		require.NoError(t, s.lock.Release())
	}
}

// tryOpen returns why a store does not open, having waited a moment for other leases.
func tryOpen(t *testing.T, o opening) error {
	o.term = time.Millisecond
	s, err := o.open(t.Context(), quietLog())
	if err != nil {
		return err
	}
	return s.Close()
}

func TestOpenIsSharedOnlyInACluster(t *testing.T) {
	t.Parallel()
	cfg := config.Config{StateDir: t.TempDir(), Store: config.Store{URL: pgtest.URL(t)}}
	for _, cfg.Cluster = range []config.Cluster{{}, {Etcd: []string{"unused"}, Node: "a"}} {
		s, err := Open(t.Context(), cfg, quietLog())
		require.NoError(t, err)
		_, shared := s.(persistence.Shared)
		require.Equal(t, cfg.Clustered(), shared)
		require.FileExists(t, cfg.NodeDir()+"/lock")
		require.NoError(t, s.Close())
	}
}

func TestAGatewayAndAClusterKeepEachOtherOut(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	o := newOpening(url, alone)
	o.term = time.Hour
	gateway, a, b := mustOpen(t, o), openNode(t, url), openNode(t, url)
	tryJoin := func(n node, name string) error {
		_, err := n.Join(t.Context(), persistence.Member{Name: name}, time.Millisecond, shardOf)
		return err
	}

	require.ErrorIs(t, tryOpen(t, o), persistence.ErrLocked)
	require.ErrorIs(t, tryJoin(a, "a"), persistence.ErrLocked)
	require.NoError(t, gateway.Close())

	join(t, a, "a", time.Hour)
	require.ErrorIs(t, tryOpen(t, o), persistence.ErrLocked)
	require.ErrorIs(t, tryJoin(b, "a"), persistence.ErrLocked)
	require.NoError(t, tryJoin(b, "b"))
}

func TestARestartInTheSameDirectoryTakesOverAtOnce(t *testing.T) {
	t.Parallel()
	o := newOpening(pgtest.URL(t), alone)
	o.dir, o.term = t.TempDir(), time.Hour
	killed := mustOpen(t, o)
	before := claim(t, killed, "ann")
	require.NoError(t, <-start(killed, before.saves("kept")))
	kill(t, killed)

	elsewhere := o
	elsewhere.dir = t.TempDir()
	require.ErrorIs(t, tryOpen(t, elsewhere), persistence.ErrLocked)

	after := claim(t, mustOpen(t, o), "ann")
	require.Equal(t, "kept", string(after.Snapshot))
	require.Greater(t, after.Epoch, before.Epoch)
}

func TestAGatewayElsewhereWaitsForTheLeaseAndFencesItsHolder(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	o := newOpening(url, alone)
	o.term = time.Hour // It does not renew within the test, as if frozen.
	first := mustOpen(t, o)
	stale := claim(t, first, "ann")
	run(t, connect(t, url), `UPDATE leases SET expires = clock_timestamp() + '300ms'`)

	second := mustOpen(t, o)
	require.ErrorIs(t, <-start(first, stale.saves("stale")), persistence.ErrFenced)
	require.ErrorContains(t, first.Ready(), "restart it")
	require.NoError(t, first.Close())
	require.NoError(t, <-start(second, claim(t, second, "ann").saves("fresh")))
}

func TestAReaderTakesNothingAndChangesNothing(t *testing.T) {
	t.Parallel()
	url, ctx := pgtest.URL(t), t.Context()
	_, err := OpenReadOnly(ctx, url, quietLog())
	require.ErrorIs(t, err, ErrNoState)

	gateway, r := own(t, url), mustOpen(t, newOpening(url, reader))
	status, err := r.Status(ctx)
	require.NoError(t, err)
	require.True(t, status.Empty && status.InUse && status.Format == 1 && status.Bytes > 0, "%+v", status)

	require.NoError(t, <-start(gateway, claim(t, gateway, "ann").saves("seen")))
	require.NoError(t, gateway.Close())
	require.Equal(t, "seen", snapshot(t, r, "ann"))
	status, err = r.Status(ctx)
	require.NoError(t, err)
	require.False(t, status.Empty || status.InUse)

	_, err = r.Claim(ctx, session("ann"))
	require.ErrorIs(t, err, persistence.ErrInvalid)
	require.ErrorIs(t, r.Erase(ctx, "acme"), persistence.ErrInvalid)
}

func TestARefusalNamesItsRemedyAndNeverThePassword(t *testing.T) {
	t.Parallel()
	url, server := pgtest.URL(t), pgtest.New(t, "fsync=off")
	unsynced := server.NewDatabase(t)
	refused := func(url, remedy string, unavailable bool) {
		err := tryOpen(t, newOpening(url, alone))
		require.ErrorContains(t, err, remedy)
		require.Equal(t, unavailable, errors.Is(err, persistence.ErrUnavailable), err)
		require.NotContains(t, err.Error(), "s3cret")
	}

	refused(strings.Replace(url, pgtest.Password, "wrong-s3cret", 1), "check the user and password", false)
	refused(strings.Replace(url, "/test", "/missing", 1), "create it", false)
	refused(strings.Replace(url, "sslmode=disable", "sslmode=require", 1), "refused TLS", false)
	refused(strings.Replace(url, "sslmode=disable", "sslmode=verify-full&sslrootcert=/absent.pem", 1), "/absent.pem", false)
	refused(strings.Replace(url, "sslmode=disable", "sslmode=verifyfull", 1), "sslmode is invalid", false)
	require.ErrorContains(t, explain(&tls.CertificateVerificationError{Err: x509.UnknownAuthorityError{}}), "sslrootcert=FILE")
	for _, password := range []string{"a@s3cret", "1/s3cret", "%zs3cret"} {
		refused(strings.Replace(url, pgtest.Password, password, 1), "in the password", false)
	}
	refused(unsynced, "set fsync = on", false)
	server.Crash(t)
	refused(unsynced, "check that PostgreSQL runs", true)
}

func TestCommitsAreAtLeastAsSynchronousAsOn(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	for given, want := range map[string]string{"off": "on", "remote_write": "on", "remote_apply": "remote_apply"} {
		got, err := value[string](t.Context(), openNode(t, url+"&synchronous_commit="+given).db, `SHOW synchronous_commit`)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestAUserWhoOwnsOnlyTheSchemaCanRunTheStore(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin := connect(t, url)
	user := ask[string](t, admin, `SELECT current_database()`) + "_user"
	run(t, admin, `SET password_encryption = 'scram-sha-256'; CREATE USER `+user+` PASSWORD '`+pgtest.Password+`'`)
	url = strings.Replace(url, pgtest.User+":", user+":", 1)
	require.ErrorContains(t, tryOpen(t, newOpening(url, alone)), "owner")

	run(t, admin, `CREATE SCHEMA holdfast AUTHORIZATION `+user)
	p := newProxy(t, url)
	s := own(t, p.url)
	ann := claim(t, s, "ann")
	require.NoError(t, <-start(s, ann.saves("first")))
	p.arm(false, 3, stranded)
	require.NoError(t, <-start(s, ann.saves("after it has ended a session of its own")))
}

func withSteps(url string, steps ...string) opening {
	o := newOpening(url, member)
	o.migrations = append(o.migrations, steps...)
	return o
}

func TestAMigrationIsWholeOrNothingAndWaitsForOlderGateways(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	o := newOpening(url, alone)
	o.term = time.Hour
	old, straggler, admin := mustOpen(t, o), openNode(t, url), connect(t, url)
	require.NoError(t, <-start(old, claim(t, old, "ann").saves("v1")))
	const step = `UPDATE records SET value = value || '+'`

	require.ErrorIs(t, tryOpen(t, withSteps(url, step)), persistence.ErrLocked)
	require.NoError(t, old.Close())
	require.ErrorContains(t, tryOpen(t, withSteps(url, step, `SELECT 1 / 0`)), "migrate to format v3")
	require.Equal(t, 1, ask[int](t, admin, `SELECT version FROM format`))
	require.Equal(t, "v1++", snapshot(t, mustOpen(t, withSteps(url, step, step)), "ann"))

	require.ErrorIs(t, tryOpen(t, o), persistence.ErrFormatTooNew)
	require.ErrorIs(t, tryOpen(t, newOpening(url, reader)), persistence.ErrFormatTooNew)
	_, err := straggler.Join(t.Context(), persistence.Member{Name: "a"}, time.Hour, shardOf)
	require.ErrorIs(t, err, persistence.ErrFormatTooNew)
	require.Zero(t, ask[int](t, admin, `SELECT count(*) FROM leases`))
}

func TestNodesThatStartAtOnceMigrateOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	const step = `UPDATE boots SET last = last + 1`
	for _, o := range []opening{withSteps(url, step), withSteps(url, step, step)} {
		var starting sync.WaitGroup
		stores, failures := make([]*Store, 3), make([]error, 3)
		for i := range stores {
			starting.Go(func() {
				if stores[i], failures[i] = o.open(context.Background(), quietLog()); failures[i] == nil {
					_, failures[i] = node{stores[i]}.Join(t.Context(), persistence.Member{Name: string(rune('a' + i))}, time.Hour, shardOf)
				}
			})
		}
		starting.Wait()
		require.NoError(t, errors.Join(failures...))
		for _, s := range stores {
			require.NoError(t, s.Close())
		}
	}
	require.Equal(t, 2, ask[int](t, connect(t, url), `SELECT last FROM boots`))
}
