package postgres

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// harm is what becomes of a connection.
type harm int

const (
	cut      harm = iota // both ends see it close
	stranded             // the client sees it close, and the server waits for the rest
	frozen               // neither sees anything
)

// trap springs on a writer's connection, once some of the protocol's messages have passed in one direction.
type trap struct {
	answers bool // whether it counts the server's
	after   atomic.Int64
	harm    harm
	sprung  chan struct{}
}

// proxy stands between a store and its server, on loopback.
type proxy struct {
	url, server string
	trap        atomic.Pointer[trap]
	hole        atomic.Bool // whether it swallows all that comes

	mu    sync.Mutex
	conns []net.Conn
}

func newProxy(t *testing.T, serverURL string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	target, err := url.Parse(serverURL)
	require.NoError(t, err)

	p := &proxy{server: target.Host}
	target.Host = listener.Addr().String()
	p.url = target.String()
	t.Cleanup(func() {
		require.NoError(t, listener.Close())
		p.cutAll()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client)
		}
	}()
	return p
}

func (p *proxy) arm(answers bool, after int, h harm) *trap {
	t := &trap{answers: answers, harm: h, sprung: make(chan struct{})}
	t.after.Store(int64(after))
	p.trap.Store(t)
	return t
}

func (p *proxy) cutAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
}

// heal ends the hole. What has lost bytes in it cannot go on.
func (p *proxy) heal() {
	p.hole.Store(false)
	p.cutAll()
}

type link struct {
	*proxy
	client, server net.Conn
	writes         bool
	harmed         atomic.Bool
}

func (p *proxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		_ = client.Close()
		return
	}
	p.mu.Lock()
	p.conns = append(p.conns, client, server)
	p.mu.Unlock()

	startup, _ := readMessage(client, 0)
	if len(startup) == 16 { // A request to cancel would tell the server what the trap is to hide.
		_, _ = client.Close(), server.Close()
		return
	}
	l := &link{proxy: p, client: client, server: server, writes: bytes.Contains(startup, []byte(" writes\x00"))}
	if !p.hole.Load() {
		_, _ = server.Write(startup)
	}
	go l.relay(server, client, true)
	l.relay(client, server, false)
}

func (l *link) relay(from, to net.Conn, answers bool) {
	for {
		message, err := readMessage(from, 1)
		if err != nil {
			if !l.harmed.Load() && !l.hole.Load() {
				_ = to.Close()
			}
			return
		}
		if t := l.trap.Load(); l.writes && t != nil && t.answers == answers && !l.harmed.Load() && t.after.Add(-1) == -1 {
			l.spring(t)
		}
		if !l.harmed.Load() && !l.hole.Load() {
			_, _ = to.Write(message)
		}
	}
}

func (l *link) spring(t *trap) {
	l.harmed.Store(true)
	close(t.sprung)
	if t.harm != frozen {
		_ = l.client.Close()
	}
	if t.harm == cut {
		_ = l.server.Close()
	}
}

// readMessage reads one whose length follows a tag of some bytes.
func readMessage(from io.Reader, tag int) ([]byte, error) {
	message := make([]byte, tag+4)
	if _, err := io.ReadFull(from, message); err != nil {
		return nil, err
	}
	message = append(message, make([]byte, binary.BigEndian.Uint32(message[tag:])-4)...)
	_, err := io.ReadFull(from, message[tag+4:])
	return message, err
}
