// Package metrics declares what a gateway counts, for Prometheus. No label holds
// anything that a user or a model chooses, so the number of series is bounded.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
)

const namespace = "holdfast"

// Metrics is the counts of one gateway. It is a [prometheus.Collector].
type Metrics struct {
	Recoveries  *prometheus.CounterVec
	RecoveryAge prometheus.Histogram

	Turns       *prometheus.CounterVec
	TurnSeconds prometheus.Histogram
	ToolCalls   *prometheus.CounterVec
	Approvals   *prometheus.CounterVec

	ModelRequests *prometheus.CounterVec
	ModelSeconds  *prometheus.HistogramVec
	ModelTokens   *prometheus.CounterVec
	ModelCached   *prometheus.CounterVec
	ModelCost     *prometheus.CounterVec
	Compactions   *prometheus.CounterVec

	CronRuns *prometheus.CounterVec
	Refusals *prometheus.CounterVec

	Deliveries      *prometheus.CounterVec
	DeliverySeconds prometheus.Histogram

	CommitSeconds *prometheus.HistogramVec
	ActorFailures *prometheus.CounterVec
	Actors        *prometheus.GaugeVec
	Queued        *prometheus.GaugeVec

	all []prometheus.Collector
}

// The outcomes that Recoveries counts.
const (
	Resumed    = "resumed"
	Finished   = "finished"
	Tombstoned = "tombstoned"
	Expired    = "expired"
	HandedBack = "handed_back"
	Refused    = "refused"
)

// New returns metrics that are all zero.
func New() *Metrics {
	m := &Metrics{}
	slow := prometheus.ExponentialBuckets(0.01, 3, 13)   // 10 ms to 1.5 h
	fast := prometheus.ExponentialBuckets(0.0001, 3, 11) // 0.1 ms to 6 s

	m.Recoveries = m.counter("session_recovery_total", "Decisions on interrupted turns. A resumed turn is counted again when it ends.", "outcome")
	m.RecoveryAge = m.histogram("session_recovery_age_seconds", "Time from an interruption to the decision on it.", slow).WithLabelValues().(prometheus.Histogram)
	for _, outcome := range []string{Resumed, Finished, Tombstoned, Expired, Refused, HandedBack} {
		m.Recoveries.WithLabelValues(outcome)
	}

	m.Turns = m.counter("turns_total", "Turns that have ended.", "status")
	m.TurnSeconds = m.histogram("turn_seconds", "Time that a turn spent on models, tools and hooks.", slow).WithLabelValues().(prometheus.Histogram)
	m.ToolCalls = m.counter("tool_calls_total", "Tool calls that have ended.", "outcome")
	m.Approvals = m.counter("approvals_total", "Approvals asked for (waiting), and closed.", "state")

	m.ModelRequests = m.counter("model_requests_total", "Model requests. A retry is one more.", "provider", "outcome")
	m.ModelSeconds = m.histogram("model_request_seconds", "Time of a model request.", slow, "provider")
	m.ModelTokens = m.counter("model_tokens_total", "Tokens, as providers report them.", "provider", "direction")
	m.ModelCached = m.counter("model_cached_tokens_total", "Input tokens that were read from a provider's cache.", "provider")
	m.ModelCost = m.counter("model_cost_dollars_total", "What model requests cost, where the price is known.", "provider")
	m.Compactions = m.counter("compactions_total", "Steps of compaction: a model's summary, or a digest that needed none.", "by")

	m.CronRuns = m.counter("cron_runs_total", "Slots of scheduled jobs that have ended or been skipped.", "outcome")
	m.Refusals = m.counter("quota_refusals_total", "Requests and messages that a quota or an overload kept out.", "quota")

	m.Deliveries = m.counter("deliveries_total", "Parts of messages to chats that have ended.", "result")
	m.DeliverySeconds = m.histogram("delivery_seconds", "Time from queueing a part to its receipt.", slow).WithLabelValues().(prometheus.Histogram)

	m.CommitSeconds = m.histogram("commit_seconds", "Time from a step to its synced commit.", fast, "kind")
	m.ActorFailures = m.counter("actor_failures_total", "Panics and store errors that restarted an actor.", "kind")
	m.Actors = m.gauge("actors", "Actors in memory.", "kind")
	m.Queued = m.gauge("queued_messages", "Inbox items that wait: inputs of sessions, and parts of deliveries.", "kind")
	return m
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	return add(m, prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels))
}

func (m *Metrics) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return add(m, prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, labels))
}

func (m *Metrics) histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return add(m, prometheus.NewHistogramVec(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}, labels))
}

// Reading adds a gauge that is read at each scrape. It must be called before the first.
func (m *Metrics) Reading(name, help string, read func() int) {
	add(m, prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, func() float64 { return float64(read()) }))
}

// Count adds a counter that only some gateways have. It must be called before the first scrape.
func (m *Metrics) Count(name, help string) prometheus.Counter {
	return m.counter(name, help).WithLabelValues()
}

func add[C prometheus.Collector](m *Metrics, collector C) C {
	m.all = append(m.all, collector)
	return collector
}

// Describe implements [prometheus.Collector].
func (m *Metrics) Describe(out chan<- *prometheus.Desc) {
	for _, collector := range m.all {
		collector.Describe(out)
	}
}

// Collect implements [prometheus.Collector].
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	for _, collector := range m.all {
		collector.Collect(out)
	}
}
