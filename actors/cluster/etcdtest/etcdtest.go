// Package etcdtest runs a real etcd for a test, on loopback and in a temporary folder.
package etcdtest

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/holdfast-gateway/holdfast/internal/ports"
)

const startPatience = time.Minute

// Server is an etcd of one member.
type Server struct {
	// URL is for cluster.etcd. It outlasts a restart.
	URL string

	t       testing.TB
	program string
	dir     string
	peerURL string
	process *os.Process
	exited  chan struct{}
}

// New starts a server that ends with the test. Without etcd on PATH it skips the test, or fails it when CI=true.
func New(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("etcd")
	if err != nil {
		if os.Getenv("CI") == "true" { //nolint:forbidigo // Only tests run this.
			t.Fatal("etcd is not on PATH; install it")
		}
		t.Skip("etcd is not on PATH")
	}
	port := FreePorts(t)
	s := &Server{
		URL: fmt.Sprintf("http://127.0.0.1:%d", port), peerURL: fmt.Sprintf("http://127.0.0.1:%d", port+1),
		t: t, program: program, dir: t.TempDir(),
	}
	t.Cleanup(s.Stop)
	s.Start()
	return s
}

// Start runs a stopped server again, with the data that it had, and returns once it serves.
func (s *Server) Start() {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()

	cmd := exec.Command(s.program, "--name=test", "--data-dir="+filepath.Join(s.dir, "data"),
		"--listen-client-urls="+s.URL, "--advertise-client-urls="+s.URL,
		"--listen-peer-urls="+s.peerURL, "--initial-advertise-peer-urls="+s.peerURL, "--initial-cluster=test="+s.peerURL,
		"--heartbeat-interval=20", "--election-timeout=100", "--logger=zap")
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	dismiss := s.guard(cmd.Process.Pid)
	go func() {
		_ = cmd.Wait() // It only ever ends by a signal, or before it serves.
		dismiss()
		close(exited)
	}()

	for giveUp := time.Now().Add(startPatience); time.Now().Before(giveUp); {
		if s.healthy() {
			return
		}
		select {
		case <-exited:
			giveUp = time.Now()
		case <-time.After(10 * time.Millisecond):
		}
	}
	said, _ := os.ReadFile(log.Name())
	s.t.Fatalf("etcd did not start:\n%s", said)
}

// guard has the server killed if the test binary dies, as it does at a timeout, without its clean-ups.
func (s *Server) guard(pid int) (dismiss func()) {
	guard := exec.Command("sh", "-c", `read _; kill -9 "$0"`, strconv.Itoa(pid))
	_, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		s.t.Errorf("guard etcd: %v", err)
		return func() {}
	}
	return func() {
		_ = guard.Process.Kill()
		_ = guard.Wait()
	}
}

// Stop kills the server, if it runs.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill() // It may have ended by itself.
		<-s.exited
		s.process = nil
	}
}

func (s *Server) healthy() bool {
	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(s.URL + "/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// FreePorts returns the first of two free loopback ports in a row, as a node needs them.
func FreePorts(t testing.TB) int {
	t.Helper()
	port, err := ports.Pair()
	if err != nil {
		t.Fatal(err)
	}
	return port
}
