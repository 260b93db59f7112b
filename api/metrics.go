package api

import (
	"net/http"
	"regexp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// addReadings adds the metrics that are read at each scrape.
func (s *server) addReadings() {
	m := s.Runtime.Metrics
	flag := func(name, help string, set func() bool) {
		m.Reading(name, help, func() int {
			if set() {
				return 1
			}
			return 0
		})
	}
	flag("ready", "1 while the gateway takes new work.", func() bool { return s.ownReadiness().Status != unavailable })
	flag("breaker_tripped", "1 while the crash-loop breaker holds channels back.", func() bool { return !s.Guardian.Status().BreakerUntil.IsZero() })
	flag("config_rejected", "1 while the config file is not the one in effect.", func() bool { return s.operator().Rejected != nil })

	m.Reading("tenants", "Hosted tenants, in any state.", func() int { return len(s.Tenants.List()) })
	m.Reading("tenants_troubled", "Tenants that are active, and whose settings keep them from running.", s.Tenants.Troubled)
	m.Reading("boots", "Times that a gateway has started on this state.", s.Guardian.Boot)
	m.Reading("actor_faults", "Actors that cannot run, or hold an item that they cannot handle.", func() int { return len(s.Runtime.Faults()) })
	m.Reading("turns_running", "Turns that hold a slot.", func() int {
		running, _ := s.Sessions.Load()
		return running
	})
	m.Reading("turns_waiting", "Sessions that wait for a slot.", func() int {
		_, waiting := s.Sessions.Load()
		return waiting
	})
	m.Reading("channels_not_up", "Channels that are connecting, degraded, down, stopped or held.", func() (count int) {
		for _, channel := range s.ownChannels() {
			if channel.State != channels.Up {
				count++
			}
		}
		return count
	})
}

func (s *server) addClusterMetrics() {
	m, peers := s.Runtime.Metrics, s.Runtime.Cluster
	shards := func(which func(persistence.Shard) bool) func() int {
		return func() (count int) {
			for shard := range persistence.Shard(persistence.Shards) {
				if which(shard) {
					count++
				}
			}
			return count
		}
	}
	leases := func() int { return int(min(peers.Self(), 1)) }

	m.Reading("cluster_lease_held", "1 while this node has its lease.", leases)
	m.Reading("cluster_nodes", "Nodes that have a lease, as this one last saw.", func() int { return len(peers.Others()) + leases() })
	m.Reading("cluster_shards_held", "Shards whose actors run on this node.", shards(s.Runtime.Holds))
	m.Reading("cluster_shards_unheld", "Shards that no node holds, as this one last saw.", shards(func(shard persistence.Shard) bool { return peers.Holder(shard) == 0 }))
	s.forwarded = m.Count("cluster_forwarded_total", "Requests that this node has had another serve.")
}

func (s *server) metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:bytes$`)})
	registry.MustRegister(s.Runtime.Metrics, collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
