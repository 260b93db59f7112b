package cluster

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	beatGap = 250 * time.Millisecond
	// silenceMax is how long a link stays up without a frame from the peer.
	silenceMax = 4 * time.Second
	// connectPatience is how long one attempt to bring it up may take, and so how late it heals.
	connectPatience = 1500 * time.Millisecond
	// steadyAfter is how long it has been up before the peer is given shards, and down before that is logged.
	steadyAfter = time.Second
)

var (
	errSilent      = errors.New("it does not respond")
	errReconnected = errors.New("it has lost its connection to this node")
	errGone        = errors.New("its lease, or this node's, has ended")
)

// link is the way between this life and one life of another node: a connection in each direction.
//
// Each side numbers its connections with an epoch. The link is up while frames arrive that name this side's
// epoch, which shows that both directions work. Nothing is lost while both epochs stay the same. When either
// changes, both sides forget all that was under way, and nothing is ever sent again.
type link struct {
	life      *life
	peer      persistence.Node
	log       logrus.FieldLogger
	transport *http.Transport

	// ctx ends with either lease.
	ctx    context.Context
	cancel context.CancelFunc

	// receiving keeps a new connection's frames from overtaking the last one's. It comes before mu.
	receiving sync.Mutex

	mu         sync.Mutex
	connection *connection // nil between attempts
	epoch      uint64
	peerEpoch  uint64 // the highest seen
	heard      bool   // from the peer, in this epoch

	up        bool
	since     time.Time // when up last changed
	deadline  time.Time // for the next frame that shows it to be up
	lamented  bool
	lastID    uint64
	exchanges exchanges
}

func newLink(l *life, peer persistence.Node) *link {
	k := &link{
		life: l, peer: peer, log: l.log.WithFields(logrus.Fields{"peer": peer.Name, "lease": peer.ID}),
		epoch: 1, since: time.Now(), exchanges: newExchanges(),
	}
	k.ctx, k.cancel = context.WithCancel(context.Background())
	k.transport = l.newTransport(k.ctx)
	return k
}

// keep runs until the link is closed.
func (k *link) keep() {
	tick := time.NewTicker(beatGap)
	defer tick.Stop()
	for {
		k.beat()
		select {
		case <-tick.C:
		case <-k.ctx.Done():
			return
		}
	}
}

func (k *link) beat() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.ctx.Err() != nil {
		return
	}
	if k.connection != nil && time.Now().After(k.deadline) {
		k.hangUp(errSilent)
	}
	if k.connection == nil {
		k.connection, k.deadline = k.life.membership.remoting.connect(k), time.Now().Add(connectPatience)
	}
	k.send(frame{kind: kindBeat})
}

// send puts a frame ahead of all messages that are queued. The caller holds mu.
func (k *link) send(f frame) {
	if k.connection == nil {
		return
	}
	if f.from, f.epoch = k.life.lease.ID(), k.epoch; k.heard {
		f.heard = k.peerEpoch
	}
	k.connection.send(f.bytes())
}

// admit notes what a frame says of the link, and reports whether it belongs to what is under way. The caller holds mu.
func (k *link) admit(f frame) bool {
	if f.epoch < k.peerEpoch || k.ctx.Err() != nil {
		return false
	}
	now := time.Now()
	if f.epoch > k.peerEpoch && k.up {
		k.fall(errReconnected)
		k.deadline = now.Add(connectPatience)
	}
	if f.epoch > k.peerEpoch || !k.heard {
		k.peerEpoch, k.heard = f.epoch, true
		k.send(frame{kind: kindBeat})
	}
	if f.heard != k.epoch {
		return false
	}

	if k.deadline = now.Add(silenceMax); !k.up {
		if k.lamented {
			k.log.Info("a node can be reached again")
		}
		k.up, k.since, k.lamented = true, now, false
		k.pump()
	}
	return true
}

// broke takes the news that a connection has.
func (k *link) broke(c *connection, cause error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if c == k.connection {
		k.hangUp(cause)
	}
}

// hangUp ends this side's epoch. The caller holds mu.
func (k *link) hangUp(cause error) {
	if k.connection != nil {
		k.connection.close()
	}
	k.connection, k.epoch, k.heard = nil, k.epoch+1, false
	k.fall(cause)
	if !k.lamented && time.Since(k.since) > steadyAfter && k.ctx.Err() == nil {
		k.lamented = true
		k.log.WithError(cause).WithField("address", k.peer.Address).Warn("a node cannot be reached; trying again")
	}
}

// fall fails all that is under way. The caller holds mu.
func (k *link) fall(cause error) {
	if k.up {
		k.up, k.since = false, time.Now()
	}
	k.exchanges.fail(k.peer.Name, cause)
	k.exchanges = newExchanges()
}

// responsive reports whether the link is up and the peer's beats are on time.
func (k *link) responsive() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.up && time.Until(k.deadline) > silenceMax-steadyAfter
}

// steady reports whether it is responsive, and has been up for a moment.
func (k *link) steady() bool {
	k.mu.Lock()
	since := k.since
	k.mu.Unlock()
	return time.Since(since) > steadyAfter && k.responsive()
}

// close returns once the host will hear no more from the peer.
func (k *link) close() {
	k.cancel()
	k.receiving.Lock()
	defer k.receiving.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.hangUp(errGone)
}
