package pgtest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// nobody runs the servers of a test that is root, which PostgreSQL refuses to be.
const nobody = 65534

// sweep waits for the test binary to end, in whatever way, and then for its servers.
const sweep = `read _; for data in "$1"/server*; do "$0" stop -m immediate -D "$data"; done; rm -rf "$1"`

var errNotInstalled = errors.New("this test needs PostgreSQL 15 or later; put postgres and initdb on PATH")

// site is the folder of a test binary's servers. Each begins as a copy of one initdb's work.
type site struct {
	programs, dir string
	shared        func() (*Server, error)
	lifeline      io.Closer // the sweeper's input
}

var theSite = sync.OnceValues(newSite) //nolint:gochecknoglobals // The tests of a binary have nothing else in common.

func findSite(t testing.TB) *site {
	t.Helper()
	s, err := theSite()
	if errors.Is(err, errNotInstalled) && os.Getenv("CI") != "true" { //nolint:forbidigo // Only tests get here.
		t.Skip(err)
	}
	require.NoError(t, err)
	return s
}

func findPrograms() (string, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/postgres") // The pattern is sound.
	path, err := exec.LookPath("postgres")
	if err != nil && len(debian) == 0 {
		return "", errNotInstalled
	}
	if err != nil {
		path = debian[len(debian)-1]
	}
	path, err = filepath.EvalSymlinks(path)
	return filepath.Dir(path), err
}

func newSite() (_ *site, err error) {
	s := &site{}
	s.shared = sync.OnceValues(func() (*Server, error) { return s.newServer(nil) })
	if s.programs, err = findPrograms(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "pgtest"); err != nil {
		return nil, err
	}
	passwordFile := filepath.Join(s.dir, "password")
	if err := errors.Join(os.WriteFile(passwordFile, []byte(Password), 0o600), handOver(passwordFile), handOver(s.dir)); err != nil {
		return nil, err
	}

	sweeper := s.unprivileged("sh", "-c", sweep, filepath.Join(s.programs, "pg_ctl"), s.dir)
	if s.lifeline, err = sweeper.StdinPipe(); err != nil {
		return nil, err
	}
	if err := sweeper.Start(); err != nil {
		return nil, err
	}

	// SCRAM would take several times as long as the rest of a connection.
	return s, run(s.command("initdb", "-D", "template", "-U", User, "--pwfile", passwordFile, "-A", "md5", "-E", "UTF8", "--no-locale", "--no-sync"))
}

func (s *site) newServer(settings []string) (_ *Server, err error) {
	server := &Server{site: s, settings: settings}
	if server.dir, err = os.MkdirTemp(s.dir, "server"); err != nil {
		return nil, err
	}
	if err := errors.Join(handOver(server.dir), run(s.unprivileged("cp", "-R", "template/.", server.dir))); err != nil {
		return nil, err
	}

	for range 3 { // Another program may take the port first.
		if server.Port, err = freePort(); err != nil {
			return nil, err
		}
		if err = server.start(); err == nil {
			break
		}
	}
	return server, err
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	return s.unprivileged(filepath.Join(s.programs, program), args...)
}

func (s *site) unprivileged(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

func run(cmd *exec.Cmd) error {
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd.Path, err, said)
	}
	return nil
}
