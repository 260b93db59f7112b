package service

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"
)

const (
	// beatGapMax keeps a migration within any start timeout that is not shorter than it.
	beatGapMax = 10 * time.Second
	// extension is how much longer systemd is asked to wait, at each beat of a migration.
	extension = 6 * beatGapMax
)

// Pulse is what a gateway shows of itself to the watchdog.
type Pulse int

// A gateway that is Silent for long enough is killed, and started again.
const (
	Silent Pulse = iota
	Migrating
	Alive
)

// Serving tells systemd that the gateway takes work.
func (s *Supervisor) Serving() { s.notify("READY=1") }

// Stopping tells systemd that the gateway is going to exit, which starts its stop timeout if that is not running.
func (s *Supervisor) Stopping() { s.notify("STOPPING=1") }

// Watch passes the gateway's pulse on to systemd until ctx ends, four times in each period of its watchdog.
func (s *Supervisor) Watch(ctx context.Context, pulse func(context.Context) Pulse) {
	if s.socket == "" {
		return
	}
	beats := time.NewTicker(min(cmp.Or(s.watchdog/4, beatGapMax), beatGapMax))
	defer beats.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-beats.C:
		}
		switch pulse(ctx) {
		case Migrating: // After a restart in place it is the watchdog that runs, and not the start timeout.
			s.notify(fmt.Sprintf("WATCHDOG=1\nEXTEND_TIMEOUT_USEC=%d", extension.Microseconds()))
		case Alive:
			s.notify("WATCHDOG=1")
		}
	}
}

// notify reports no error, since systemd says in its own log what it did not hear.
func (s *Supervisor) notify(message string) {
	if s.socket == "" {
		return
	}
	if conn, err := net.Dial("unixgram", s.socket); err == nil {
		_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
		_, _ = conn.Write([]byte(message))
		_ = conn.Close()
	}
}
