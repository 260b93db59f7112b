package holdfast

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// ClusterFactory makes a gateway one node of several. It does no network I/O. cluster.New is one.
// The doctor gives it no store, and does not run what it returns.
type ClusterFactory func(cfg config.Config, store persistence.Shared, version string, log logrus.FieldLogger) (actors.Cluster, error)

// WithCluster lets the config have `cluster`. It needs [WithDatabase] too.
func WithCluster(factory ClusterFactory) Option { return func(o *options) { o.cluster = factory } }

var errNoCluster = errors.New("cluster: this program was built without one; remove the key, or pass holdfast.WithCluster(cluster.New)")

// makeCluster returns nil if the config names none.
func (g *Gateway) makeCluster(cfg config.Config) (actors.Cluster, error) {
	shared, isShared := g.store.(persistence.Shared)
	switch {
	case !cfg.Clustered():
		return nil, nil
	case g.options.cluster == nil:
		return nil, errNoCluster
	case !isShared:
		return nil, errors.New("cluster: this program's store cannot be shared between nodes; set store.url")
	}
	return g.options.cluster(cfg, shared, Version(), g.log)
}

// join keeps a node in its cluster until part is called. The channel says why it cannot be.
// What other nodes forward ends with requests, and gets its answer out before the node parts.
func (g *Gateway) join(requests context.Context) (failed <-chan error, part func()) {
	if g.runtime.Cluster == nil {
		return g.watchOwnership(requests), func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(requests))
	n := node{Runtime: g.runtime, gateway: g, requests: requests, open: semaphore.NewWeighted(math.MaxInt64)}
	failure := make(chan error, 1)
	var running sync.WaitGroup
	running.Go(func() { g.runtime.KeepInTouch(ctx, g.store.(persistence.Shared)) })
	running.Go(func() { g.sessions.KeepInTouch(ctx) })
	running.Go(func() { failure <- g.runtime.Cluster.Run(ctx, n) })
	return failure, func() {
		leaving, left := context.WithTimeout(ctx, farewell)
		defer left()
		_ = n.open.Acquire(leaving, math.MaxInt64) // Whatever is still open is cut.
		cancel()
		running.Wait()
	}
}

// node is the gateway as an [actors.Host].
type node struct {
	*actors.Runtime
	gateway  *Gateway
	requests context.Context
	open     *semaphore.Weighted // one for each forwarded request
}

func (n node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if n.open.TryAcquire(1) {
		defer n.open.Release(1)
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(n.requests, cancel)()
	n.gateway.handler.ServeHTTP(w, api.Forwarded(r.WithContext(ctx)))
}

func (n node) Adopt(ctx context.Context, shards []persistence.Shard) error {
	g := n.gateway
	if err := g.guardian.Recall(ctx); err != nil {
		return err
	}
	err := n.Runtime.Adopt(ctx, shards, func() {
		g.tenants.Moved(shards)
		if slices.Contains(shards, actors.Home(persistence.DefaultTenant)) {
			g.sessions.Forget(persistence.DefaultTenant)
			g.hosts.Rouse(persistence.DefaultTenant)
			g.tasks.Start(persistence.DefaultTenant)
		}
	})
	if err != nil {
		return err
	}
	if slices.Contains(shards, persistence.OwnShard) {
		g.joins.Inc()
	}
	g.guardian.TakeOver(ctx, shards)
	return nil
}

func (n node) Vacate(ctx context.Context, shards []persistence.Shard, emptied func([]persistence.Shard)) {
	n.Runtime.Vacate(ctx, shards, func(empty []persistence.Shard) {
		n.gateway.letGo(empty)
		emptied(empty)
	})
}

func (n node) Drop() { n.gateway.letGo(n.Runtime.Drop()) }

// letGo ends what some shards had here beside their actors.
func (g *Gateway) letGo(shards []persistence.Shard) {
	g.home.commands.KillAll(func(id string) bool { return !g.runtime.Holds(actors.ShardNamed(id)) })
	if slices.Contains(shards, actors.Home(persistence.DefaultTenant)) {
		g.hosts.Left(persistence.DefaultTenant)
	}
	g.tenants.Moved(shards)
}
