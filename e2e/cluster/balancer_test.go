//go:build linux

package cluster

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"time"
)

// balancerPatience is how long a node may stay silent before its caller is sent away to try again. It is
// shorter than a pause, so that a retry runs on one node while the first try still waits on another.
const balancerPatience = 3 * time.Second

// balancer gives each request to the next node. It does not follow /readyz, so that a node which
// should acknowledge nothing gets every chance to.
type balancer struct {
	nodes []*node
	next  atomic.Uint64
	proxy httputil.ReverseProxy
}

func newBalancer(ctx context.Context, nodes []*node) *balancer {
	transport := &http.Transport{MaxIdleConnsPerHost: 64, ResponseHeaderTimeout: balancerPatience}
	context.AfterFunc(ctx, transport.CloseIdleConnections)

	b := &balancer{nodes: nodes}
	b.proxy = httputil.ReverseProxy{
		Rewrite:       b.choose,
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // Faults break responses.
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusServiceUnavailable) },
	}
	return b
}

func (b *balancer) ServeHTTP(w http.ResponseWriter, r *http.Request) { b.proxy.ServeHTTP(w, r) }

func (b *balancer) choose(r *httputil.ProxyRequest) {
	n := b.nodes[b.next.Add(1)%uint64(len(b.nodes))]
	r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix(n.URL, "http://")
}
