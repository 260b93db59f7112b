//go:build linux

// Package cluster tests three real nodes, on real PostgreSQL and etcd, through kills, pauses and
// partitions. It runs on Linux, which has more than one loopback address.
package cluster

import (
	"flag"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/holdfast-gateway/holdfast/e2e/internal/rig"
)

var (
	shortLease = flag.Duration("lease", 2*time.Second, "of the nodes that meet faults")
	patience   = flag.Duration("patience", 2*time.Minute, "of each wait, after which a hang fails with the nodes' logs")
	soakTime   = flag.Duration("soak", 0, "inject random faults for this long")
	seed       = flag.Uint64("seed", 0, "of the load and the soak's faults; by default a random one")
	keep       = flag.Bool("keep", false, "keep the logs, the state directory and a dump of the database after a failure")
	raceNodes  = flag.Bool("race-nodes", false, "build the nodes with the race detector")
)

// build returns the binary's path, and builds it the first time.
var build func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "holdfast-cluster-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	build = sync.OnceValues(func() (string, error) { return rig.Build("../..", dir, *raceNodes) })

	// These tests mostly wait for leases to run out.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	m.Run()
}
