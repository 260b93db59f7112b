// Package mcp offers the tools of Model Context Protocol servers to agents.
//
// Servers are connected in the background, and again whenever they fail. Their tools
// are on offer all the while, from a list kept on disk, so that neither an outage nor
// a restart changes the start of a model's request.
//
// A call is sent at most once. If it may have had an effect and no answer came, its
// error wraps [agent.ErrOutcomeUnknown].
package mcp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

// State is how a server's connection stands.
type State string

// The states.
const (
	Connecting State = "connecting" // the first attempt has not ended
	Connected  State = "connected"
	Down       State = "down" // it is being tried again
)

// Status describes a server to the operator.
type Status struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	Tools int    `json:"tools"` // on offer, whatever the state
	// Detail says why the server is down and which tools are left out, and what to do.
	Detail string `json:"detail,omitempty"`
}

// pace is how long things may take.
type pace struct {
	connect  time.Duration // for the handshake, and again for the list; a first npx downloads
	await    time.Duration // for a call to get a connection
	ping     time.Duration
	recheck  time.Duration // between looks at an idle URL, whose end nothing may announce
	retryMin time.Duration
	retryMax time.Duration
	steady   time.Duration // a connection that lasts this long was a success
}

func (p pace) retryAfter(last time.Duration, succeeded bool) time.Duration {
	if succeeded {
		return p.retryMin
	}
	return min(max(2*last, p.retryMin), p.retryMax)
}

// Servers is one tenant's MCP servers. It is safe for concurrent use.
type Servers struct {
	log     logrus.FieldLogger
	support func() sandbox.Support // asked only about a hosted tenant's commands
	changed func()
	pace    pace

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	servers []*server          // those in the config, by id
	latest  map[string]*server // the last to have had each id, in the config or still ending
	agents  []string
	offers  []offer
	tools   []agent.Tool  // one for each offer
	moved   chan struct{} // closed and replaced when a waiting call should look again
}

// New returns a set with no servers. It calls changed whenever a server changes what
// [Servers.Tools] returns, from that server's goroutine and under no lock.
func New(log logrus.FieldLogger, support func() sandbox.Support, changed func()) *Servers {
	s := &Servers{
		log: log.WithField("subsystem", "mcp"), support: support, changed: changed,
		latest: map[string]*server{}, moved: make(chan struct{}),
		pace: pace{
			connect: 3 * time.Minute, await: 15 * time.Second, ping: 15 * time.Second, recheck: time.Minute,
			retryMin: 250 * time.Millisecond, retryMax: time.Minute, steady: 10 * time.Second,
		},
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Apply makes the servers those of a resolved config, and waits for none of them. One
// that is reached as before stays connected; any other first finishes its calls.
// The caller reads [Servers.Tools] afterwards, as what Apply changes is not announced.
func (s *Servers) Apply(cfg config.Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return
	}

	before := s.servers
	s.servers, s.agents = nil, slices.Sorted(maps.Keys(cfg.Agents))
	for _, id := range slices.Sorted(maps.Keys(cfg.MCP)) {
		srv, at := s.latest[id], addressOf(cfg, id)
		if srv == nil || srv.retired || !reflect.DeepEqual(srv.address, at) {
			srv = s.start(id, at, srv)
		}
		srv.settings, srv.blank = cfg.MCP[id], blanker(cfg, id)
		s.servers, s.latest[id] = append(s.servers, srv), srv
	}

	for _, srv := range before {
		srv.retired = !slices.Contains(s.servers, srv)
		srv.stopIfDone()
	}
	s.arrange()
}

// Tools returns what is on offer, by server and then by name.
func (s *Servers) Tools() []agent.Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tools)
}

// Status describes each server, by id.
func (s *Servers) Status() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()

	all := make([]Status, 0, len(s.servers))
	for _, srv := range s.servers {
		detail := strings.TrimSpace(srv.failure + "\n" + srv.omissions)
		all = append(all, Status{ID: srv.id, State: srv.state, Tools: srv.offered, Detail: detail})
	}
	return all
}

// Close ends every call and connection. It waits for the servers' processes to go, and
// for changed to return, so the caller must hold no lock that changed takes.
func (s *Servers) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.running.Wait()
}

// wake needs the lock.
func (s *Servers) wake() {
	close(s.moved)
	s.moved = make(chan struct{})
}
