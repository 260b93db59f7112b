//go:build linux

package cluster

import (
	"crypto/tls"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// cut is what is wrong with a link.
type cut int

const (
	whole cut = iota
	// byReset breaks the link's connections, and each new one.
	byReset
	// bySilence holds back every byte and every close. They arrive when it heals, as TCP's retransmissions do.
	bySilence
)

func (c cut) String() string { return [...]string{"whole", "reset", "silence"}[c] }

// link is the network between one node and one of its peers, etcd or PostgreSQL.
type link struct {
	mu     sync.Mutex
	state  cut
	healed chan struct{} // nil unless it is silent
	open   map[net.Conn]bool
}

// newLink returns one that is whole, and is reset at the end of the test.
func newLink(t testing.TB) *link {
	l := &link{open: map[net.Conn]bool{}}
	t.Cleanup(func() { l.set(byReset) })
	return l
}

func (l *link) set(state cut) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.state = state; l.healed != nil {
		close(l.healed)
		l.healed = nil
	}
	switch state {
	case bySilence:
		l.healed = make(chan struct{})
	case byReset:
		for conn := range l.open {
			reset(conn)
		}
	}
}

func reset(conn net.Conn) {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	_ = conn.(*net.TCPConn).SetLinger(0) // Both fail only if it is closed already.
	_ = conn.Close()
}

// carry relays a connection to one that it dials, until either end closes or the link is reset.
func (l *link) carry(near net.Conn, dial func() (net.Conn, error)) {
	defer l.track(near)()
	l.outwait()
	far, err := dial()
	if err != nil {
		reset(near)
		return
	}
	defer l.track(far)()

	var relays sync.WaitGroup
	relays.Go(func() { l.relay(near, far) })
	relays.Go(func() { l.relay(far, near) })
	relays.Wait()
}

func (l *link) relay(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		l.outwait()
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// outwait returns once the link is not silent.
func (l *link) outwait() {
	l.mu.Lock()
	healed := l.healed
	l.mu.Unlock()
	if healed != nil {
		<-healed
	}
}

func (l *link) track(conn net.Conn) (forget func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[conn] = true; l.state == byReset {
		reset(conn)
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, conn)
	}
}

// front returns an address that leads to another over the link.
func (l *link) front(t testing.TB, to string) string {
	return accept(t, "127.0.0.1:0", func(conn net.Conn) {
		l.carry(conn, func() (net.Conn, error) { return net.Dial("tcp", to) })
	})
}

// accept serves each connection to an address until the end of the test, and returns the address with its port.
func accept(t testing.TB, at string, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", at)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })

	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}
