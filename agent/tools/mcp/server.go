package mcp

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

const failureBytesMax = 2 << 10

// server is one entry of the config, for as long as its address stays the same. One
// goroutine keeps it connected.
type server struct {
	set     *Servers
	id      string
	address address
	box     *sandbox.Box // nil unless it is a hosted tenant's command
	cache   cache
	log     logrus.FieldLogger

	life   context.Context
	stop   context.CancelFunc
	gone   chan struct{} // closed once its processes, and those of its forerunners, have ended
	wanted signal        // a call is waiting, so the next attempt should not

	// The rest is under the set's lock.
	settings  config.MCPServer
	blank     func(string) string
	state     State
	failure   string
	link      *link // nil unless connected
	listing   []listed
	offered   int
	omissions string
	calls     int // in flight
	retired   bool
}

// signal tells a goroutine of something, once however often it has happened.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// start needs the lock.
func (s *Servers) start(id string, at address, forerunner *server) *server {
	srv := &server{
		set: s, id: id, address: at, box: s.boxFor(at), cache: cacheOf(id, at), log: s.log.WithField("server", id),
		gone: make(chan struct{}), wanted: make(signal, 1), state: Connecting,
	}
	srv.life, srv.stop = context.WithCancel(s.life)
	srv.listing = srv.cache.load()

	s.running.Go(func() {
		defer close(srv.gone)
		if forerunner != nil {
			<-forerunner.gone // It may hold a lock or a port, and it shares the cache.
		}
		srv.keepConnected()
		s.forget(srv)
	})
	return srv
}

// forget lets go of a server that has ended, unless another has its id by now.
func (s *Servers) forget(srv *server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest[srv.id] == srv {
		delete(s.latest, srv.id)
	}
}

// boxFor needs the lock. Commands share a box, and with it one count of the tenant's files.
func (s *Servers) boxFor(at address) *sandbox.Box {
	if at.hosted == nil {
		return nil
	}
	for _, other := range s.latest {
		if reflect.DeepEqual(other.address.hosted, at.hosted) {
			return other.box
		}
	}
	return sandbox.New(*at.hosted, s.support)
}

// stopIfDone needs the lock.
func (s *server) stopIfDone() {
	if s.retired && s.calls == 0 {
		s.stop()
	}
}

func (s *server) keepConnected() {
	var delay time.Duration
	for s.life.Err() == nil {
		succeeded, err := s.connectOnce()
		if s.life.Err() != nil {
			return
		}
		s.down(err)

		delay = s.set.pace.retryAfter(delay, succeeded)
		select {
		case <-time.After(delay):
		case <-s.wanted:
		case <-s.life.Done():
		}
	}
}

// connectOnce returns when the connection has ended. A handshake alone is no success,
// or a server that dies just after each would be restarted at full speed for ever.
func (s *server) connectOnce() (succeeded bool, _ error) {
	l, err := dial(s.life, s.address, s.box, s.set.pace.connect)
	if err != nil {
		return false, err
	}

	if err = s.refresh(l); err == nil {
		began := time.Now()
		err = s.watch(l)
		succeeded = l.answered.Load() || time.Since(began) >= s.set.pace.steady
	}

	s.set.mu.Lock()
	s.link = nil
	s.set.mu.Unlock()
	if s.address.endpoint == "" {
		return succeeded, l.close(err)
	}

	// A URL can take a second connection, so calls on this one may still get their answers.
	s.set.running.Go(func() {
		l.calls.Wait()
		_ = l.close(err)
	})
	return succeeded, l.release(err)
}

// watch returns the reason to give a connection up.
func (s *server) watch(l *link) (err error) {
	var recheck <-chan time.Time
	if s.address.endpoint != "" {
		recheck = time.Tick(s.set.pace.recheck)
	}

	for err == nil {
		select {
		case <-l.life.Done():
			err = context.Cause(l.life)
		case <-l.relist:
			err = s.refresh(l)
		case <-l.doubted:
			err = l.ping(s.set.pace.ping)
		case <-recheck:
			if s.idle() {
				err = s.refresh(l)
			}
		}
	}
	return err
}

func (s *server) idle() bool {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	return s.calls == 0
}

// refresh reads the server's tools and opens the link to calls. A list is on disk
// before it is offered, so a turn that used it finds it after a crash.
func (s *server) refresh(l *link) error {
	s.set.mu.Lock()
	before, blank := s.listing, s.blank
	s.set.mu.Unlock()

	listing, err := l.list(s.set.pace.connect, blank)
	if err != nil {
		return fmt.Errorf("list its tools: %w", err)
	}
	if !reflect.DeepEqual(listing, before) {
		if err := s.cache.save(listing); err != nil {
			s.log.WithError(err).Warn("the list of tools was not saved, so after a restart it waits for the server")
		}
	}

	s.set.mu.Lock()
	was := s.state
	s.state, s.failure, s.link, s.listing = Connected, "", l, listing
	changed := s.set.arrange()
	s.set.mu.Unlock()

	if was != Connected {
		s.log.WithField("tools", len(listing)).Info("connected")
	}
	if changed {
		s.set.changed()
	}
	return nil
}

func (s *server) down(cause error) {
	failure := s.describe(cause)

	s.set.mu.Lock()
	repeated := s.state == Down && s.failure == failure
	s.state, s.failure = Down, failure
	s.set.mu.Unlock()

	if !repeated {
		s.log.WithField("cause", failure).Warn("the server is down, and will be tried again")
	}
}

// describe returns an error's words, fit for a log or a model.
func (s *server) describe(err error) string {
	s.set.mu.Lock()
	blank := s.blank
	s.set.mu.Unlock()

	text := agent.Clip(blank(withoutPaths(err.Error())), failureBytesMax)
	return text + lastWords(err, blank)
}
