package main

import (
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/actors/cluster/etcdtest"
	"github.com/holdfast-gateway/holdfast/internal/bench"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

func TestEveryBenchCaseDoesItsWorkAtATinySize(t *testing.T) {
	race.SkipBulk(t)
	program, err := exec.LookPath("holdfast")
	require.NoError(t, err)

	var all errgroup.Group
	all.SetLimit(4) // Some mostly wait.
	run := func(name string, test func(*testing.T, *bench.Bench)) {
		all.Go(func() error {
			t.Run(name, func(t *testing.T) { test(t, &bench.Bench{Program: program, Dir: t.TempDir()}) })
			return nil
		})
	}

	run("soak", func(t *testing.T, b *bench.Bench) {
		b.ProfileDir = t.TempDir()
		soak, err := b.Soak(t.Context(), time.Second, func(bench.Reading) {})
		require.NoError(t, err)
		require.Len(t, soak.Profiles, 1)
		require.FileExists(t, soak.Profiles[0])
		for _, trend := range soak.Trends {
			require.Positive(t, trend.Quarters[3], trend.Name)
		}
	})
	for _, c := range slices.Backward(bench.Cases()) { // The last wait longest.
		run(c.Name, func(t *testing.T, b *bench.Bench) {
			if strings.HasPrefix(c.Name, "cluster/") {
				b.Etcd = etcdtest.New(t).URL
			}
			if b.Etcd != "" || strings.HasPrefix(c.Name, "postgres/") {
				server, err := url.Parse(pgtest.URL(t))
				require.NoError(t, err)
				b.Postgres = server
			}
			result := b.Run(t.Context(), c)
			require.Empty(t, result.Error)
			if result.Skipped != "" {
				t.Skip(result.Skipped)
			}
			require.Positive(t, result.Samples[0].Ops)
			require.NotEmpty(t, result.Samples[0].Figures)
		})
	}
	require.NoError(t, all.Wait())
}
