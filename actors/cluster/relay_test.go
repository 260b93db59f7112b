package cluster

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// relay is a TCP proxy that can be cut as a network is: without a word to either end. What
// was connected during a cut stays silent for good.
type relay struct {
	net.Listener
	isCut atomic.Bool
}

func newRelay(t *testing.T, from, to string) *relay {
	listener, err := net.Listen("tcp", from)
	require.NoError(t, err)
	r := &relay{Listener: listener}

	var conns sync.Map
	t.Cleanup(func() {
		_ = listener.Close()
		for conn := range conns.Range {
			_ = conn.(net.Conn).Close()
		}
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			conns.Store(near, nil)
			conns.Store(far, nil)
			go r.pass(near, far)
			go r.pass(far, near)
		}
	}()
	return r
}

func (r *relay) pass(from, to net.Conn) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if r.isCut.Load() {
			_, _ = io.Copy(io.Discard, from)
			return
		}
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			_ = to.Close()
			return
		}
	}
}
