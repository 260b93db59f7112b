//go:build linux

package cluster

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
)

// meters is what a cluster has used.
type meters struct {
	nodesCPU, databaseCPU time.Duration
	backendsCPU           map[int]time.Duration // by process, since they come and go

	commits      float64 // of actors
	transactions float64 // that wrote
	walBytes     float64
	storedBytes  float64 // with indexes, and rows that are yet to be vacuumed
}

func (c *cluster) readMeters() meters {
	m, conn := meters{backendsCPU: map[int]time.Duration{}}, c.connect()
	require.NoError(c.t, conn.QueryRow(c.t.Context(), `SELECT
		pg_snapshot_xmax(pg_current_snapshot())::text::float8,
		(pg_current_wal_insert_lsn() - '0/0')::float8,
		pg_database_size(current_database())::float8`).Scan(&m.transactions, &m.walBytes, &m.storedBytes))

	rows, _ := conn.Query(c.t.Context(), "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()") // The rows have its error.
	backends, err := pgx.CollectRows(rows, pgx.RowTo[int])
	require.NoError(c.t, err)
	for _, pid := range backends {
		m.backendsCPU[pid], _ = gauge.CPU(pid) // It may just have ended.
	}

	for _, n := range c.nodes {
		used, err := gauge.CPU(n.PID())
		require.NoError(c.t, err)
		m.nodesCPU += used
		m.commits += c.commitsOf(n)
	}
	return m
}

func (c *cluster) commitsOf(n *node) (commits float64) {
	_, metrics, err := n.Request(c.t.Context(), http.MethodGet, "/metrics", http.Header{"Authorization": {"Bearer " + n.Token()}}, nil)
	require.NoError(c.t, err)
	for line := range strings.Lines(string(metrics)) {
		if strings.HasPrefix(line, "holdfast_commit_seconds_count") {
			count, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
			require.NoError(c.t, err)
			commits += count
		}
	}
	require.Positive(c.t, commits)
	return commits
}

func (m meters) since(before meters) meters {
	used := meters{
		nodesCPU: m.nodesCPU - before.nodesCPU, commits: m.commits - before.commits, transactions: m.transactions - before.transactions,
		walBytes: m.walBytes - before.walBytes, storedBytes: m.storedBytes - before.storedBytes,
	}
	for pid, cpu := range m.backendsCPU {
		used.databaseCPU += max(0, cpu-before.backendsCPU[pid])
	}
	return used
}

func (m meters) report(b *testing.B, units float64, unit string) {
	b.ReportMetric(m.nodesCPU.Seconds()*1000/units, "nodes-cpu-ms/"+unit)
	b.ReportMetric(m.databaseCPU.Seconds()*1000/units, "postgres-cpu-ms/"+unit)
	b.ReportMetric(m.commits/units, "commits/"+unit)
	b.ReportMetric(m.transactions/units, "transactions/"+unit)
	b.ReportMetric(m.walBytes/units, "wal-B/"+unit)
	b.ReportMetric(m.storedBytes/units, "stored-B/"+unit)
}

// memory returns a node's resident memory, in MiB.
func (c *cluster) memory(n *node) float64 {
	pages, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", n.PID()))
	require.NoError(c.t, err)
	var size, resident int
	_, err = fmt.Sscan(string(pages), &size, &resident)
	require.NoError(c.t, err)
	return float64(resident*os.Getpagesize()) / (1 << 20)
}
