package main

import (
	"context"
	"os"
	"slices"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

// supervisor is the service manager that runs this process, if one does.
type supervisor struct {
	*service.Supervisor
	nodeDir string
	gateway atomic.Pointer[holdfast.Gateway] // nil while the state is being opened
	waiting atomic.Bool                      // for the database, which no restart would bring back
}

// Overdue ends the process before the manager kills it.
func (*supervisor) Overdue() { os.Exit(1) }

func (s *supervisor) pulse(ctx context.Context) service.Pulse {
	switch gateway := s.gateway.Load(); {
	case gateway != nil && gateway.Alive(ctx) == nil:
		return service.Alive
	case gateway == nil && s.waiting.Load():
		return service.Migrating
	case gateway == nil && slices.ContainsFunc(service.InCustody(s.nodeDir), func(w service.Write) bool { return w.PID == os.Getpid() }):
		return service.Migrating
	}
	return service.Silent
}
