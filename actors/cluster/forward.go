package cluster

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// clientHeader carries a forwarded request's RemoteAddr.
	clientHeader = "Holdfast-Client-Address"
	// servingGrace lets the last responses out. Streams are cut after it.
	servingGrace = 100 * time.Millisecond
)

// multiplexed returns settings for HTTP/2 alone. Its pings find a dead connection as soon as a link would, however
// long a response takes. A connection has room for all its streams, so that a stalled upload holds up no other.
func multiplexed() (*http.Protocols, *http.HTTP2Config) {
	const streams, streamBytes = 250, 1 << 20
	protocols := &http.Protocols{}
	protocols.SetHTTP2(true)
	return protocols, &http.HTTP2Config{
		SendPingTimeout: time.Second, PingTimeout: silenceMax - time.Second,
		MaxConcurrentStreams: streams, MaxReceiveBufferPerStream: streamBytes, MaxReceiveBufferPerConnection: streams * streamBytes,
	}
}

// serveForwarded serves what other nodes forward, in all of this one's lives and between them.
func (n *node) serveForwarded(host http.Handler) (stop func(), err error) {
	listener, err := listen(n.listen.next())
	if err != nil {
		return nil, err
	}
	complaints := n.log.WithField("port", "forwarding").WriterLevel(logrus.DebugLevel)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.RemoteAddr = r.Header.Get(clientHeader)
			r.Header.Del(clientHeader)
			host.ServeHTTP(w, r)
		}),
		TLSConfig: n.peerTLS.Clone(), ReadHeaderTimeout: silenceMax, ErrorLog: log.New(complaints, "", 0),
	}
	server.Protocols, server.HTTP2 = multiplexed()

	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.ServeTLS(listener, "", "") // It retries what can pass, and ends at stop.
	}()
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), servingGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		<-served
		_ = complaints.Close()
	}, nil
}

// newTransport returns one whose connections are closed when lease ends.
func (n *node) newTransport(lease context.Context) *http.Transport {
	t := &http.Transport{
		DialContext: func(ctx context.Context, network, at string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: connectPatience}).DialContext(ctx, network, at)
			if err != nil {
				return nil, err
			}
			return leasedConn{conn, context.AfterFunc(lease, func() { _ = conn.Close() })}, nil
		},
		TLSClientConfig: n.peerTLS.Clone(), TLSHandshakeTimeout: connectPatience, DisableCompression: true,
	}
	t.Protocols, t.HTTP2 = multiplexed()
	return t
}

type leasedConn struct {
	net.Conn
	release func() bool
}

func (c leasedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// Forward panics with [http.ErrAbortHandler] if the response breaks off, so that the client cannot take it for whole.
func (n *node) Forward(w http.ResponseWriter, r *http.Request, to persistence.NodeID) (failure error) {
	k := n.view.Load().links[to]
	if k == nil {
		return actors.ErrMoved
	}
	target, err := parseAddress(k.peer.Address)
	if err != nil {
		return fmt.Errorf("%w: %s: %w", actors.ErrMoved, k.peer.Name, err)
	}

	var left atomic.Bool
	ctx, cancel := context.WithCancel(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { left.Store(true) },
	}))
	defer cancel()
	defer context.AfterFunc(k.ctx, cancel)()

	out, body := r.WithContext(ctx), &lentBody{Reader: r.Body}
	out.Body = body

	proxy := httputil.ReverseProxy{
		Rewrite:   func(p *httputil.ProxyRequest) { redirect(p, target.next()) },
		Transport: k.transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			if r.ProtoMajor == 1 && r.ContentLength != 0 && !body.ended.Load() {
				// Otherwise the server would discard the rest. After this mode, it cannot safely use the connection again.
				_ = http.NewResponseController(w).EnableFullDuplex()
				response.Header.Set("Connection", "close")
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			if failure = actors.ErrMoved; left.Load() {
				failure = actors.ErrUnanswered
			}
			failure = fmt.Errorf("%w: %s: %w", failure, k.peer.Name, err)
		},
	}
	proxy.ServeHTTP(w, out)
	return failure
}

// lentBody is a request's, which stays open for another attempt.
type lentBody struct {
	io.Reader
	ended atomic.Bool
}

func (b *lentBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.ended.Store(err != nil)
	return n, err
}

func (*lentBody) Close() error { return nil }

// redirect sends a request on as it came, with what ReverseProxy would have taken out.
func redirect(p *httputil.ProxyRequest, to address) {
	p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = "https", to.String(), p.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values := p.In.Header[name]; values != nil {
			p.Out.Header[name] = values
		}
	}
	p.Out.Header.Set(clientHeader, p.In.RemoteAddr)
	p.Out.Header.Del("Expect") // This node's server meets it when the body is first read.
}
