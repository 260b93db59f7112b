// Package pgtest runs real PostgreSQL servers for tests, on loopback.
//
// It takes postgres and initdb from PATH, or from where Debian keeps them. Without
// them a test is skipped, or fails if CI is true. No server outlives the test binary.
package pgtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// The account in every URL. It is a superuser.
const (
	User     = "holdfast"
	Password = "pgtest-s3cret"
)

const patience = 2 * time.Minute

// Server is a PostgreSQL server that syncs its commits.
type Server struct {
	Port int

	site      *site
	dir       string
	settings  []string
	databases atomic.Int64

	process *exec.Cmd // nil while it is stopped
	ended   chan struct{}
}

// URL returns a fresh database's, on a server that the whole test binary shares.
func URL(t testing.TB) string {
	t.Helper()
	server, err := findSite(t).shared()
	require.NoError(t, err)
	return server.NewDatabase(t)
}

// New starts a server that is the test's own, with settings such as "fsync=off".
func New(t testing.TB, settings ...string) *Server {
	t.Helper()
	s, err := findSite(t).newServer(settings)
	require.NoError(t, err)
	t.Cleanup(func() {
		s.Crash(t)
		require.NoError(t, os.RemoveAll(s.dir))
	})
	return s
}

// NewDatabase creates an empty database, and returns its URL.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test" + strconv.FormatInt(s.databases.Add(1), 10)
	require.NoError(t, s.exec("CREATE DATABASE "+name+" TEMPLATE template0"))
	return s.url(name)
}

// Addr returns the server's host and port, which a restart keeps.
func (s *Server) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)) }

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", User, Password, s.Addr(), database)
}

// Stop ends all sessions and shuts the server down, if it runs.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	require.NoError(t, s.end(syscall.SIGINT))
}

// Crash ends the server at once, if it runs. The next start recovers from its log.
func (s *Server) Crash(t testing.TB) {
	t.Helper()
	require.NoError(t, s.end(syscall.SIGQUIT))
}

// Start returns once a server that was stopped takes connections again.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	require.NoError(t, s.start())
}

// Restart is Stop and then Start.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	s.Start(t)
}

func (s *Server) start() error {
	logPath := filepath.Join(s.dir, "server.log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()

	args := []string{"-D", s.dir, "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", ""}
	for _, setting := range append([]string{"max_connections=300", "dynamic_shared_memory_type=mmap"}, s.settings...) {
		args = append(args, "-c", setting)
	}
	process, ended := s.site.command("postgres", args...), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	if err := process.Start(); err != nil {
		return err
	}
	s.process, s.ended = process, ended
	go func() {
		_ = process.Wait() // Its log says more.
		close(ended)
	}()

	for began := time.Now(); time.Since(began) < patience; {
		select {
		case <-ended:
			s.process = nil
			said, _ := os.ReadFile(logPath)
			return fmt.Errorf("postgres has ended: %s", said)
		case <-time.After(10 * time.Millisecond):
		}
		// The check tells this server from another that has taken the port.
		if err = s.exec(fmt.Sprintf("SELECT 1 / (current_setting('data_directory') LIKE '%%%s')::int", filepath.Base(s.dir))); err == nil {
			return nil
		}
	}
	return fmt.Errorf("postgres has not started: %w", err)
}

func (s *Server) end(signal syscall.Signal) error {
	if s.process == nil {
		return nil
	}
	_ = s.process.Process.Signal(signal) // It may have ended by itself.
	select {
	case <-s.ended:
		s.process = nil
		return nil
	case <-time.After(patience):
		return fmt.Errorf("postgres has not ended after %s", patience)
	}
}

func (s *Server) exec(sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, sql).Close()
}
