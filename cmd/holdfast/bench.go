package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/bench"
	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
)

const (
	benchScaleMax = 10
	soakShortest  = 10 * time.Second
	// soakLongest bounds what the fakes remember.
	soakLongest = 4 * time.Hour
)

func (a *app) benchCommand() *cobra.Command {
	var b bench.Bench
	var list bool
	var database string
	cmd := &cobra.Command{
		Use:   "bench [PATTERN]",
		Short: "Measure real gateways, on every interface and feature",
		Long: `Run this binary as real gateways, and measure each interface and feature on a
usual input and on ten times that. PATTERN is a regular expression that picks
cases by name.

It needs no key and no set-up. The model and the platforms are played on loopback,
the state is temporary, and your own config and state are not touched. The exit
status is 1 if a case's work was not done, and not for a missed target.`,
		Example: "  holdfast bench\n  holdfast bench channel/slack --profile profiles\n  holdfast bench soak --for 20m",
		Args:    namedArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			cases, err := pickCases(append(args, "")[0])
			switch {
			case err != nil:
				return misuse(cmd, "%v", err)
			case b.Scale < 1 || b.Scale > benchScaleMax:
				return misuse(cmd, "--scale must be from 1 to %d", benchScaleMax)
			case list:
				return a.printCases(cases)
			case database != "":
				if b.Postgres, err = url.Parse(database); err != nil || !strings.HasPrefix(b.Postgres.Scheme, "postgres") {
					return misuse(cmd, "--postgres must be a URL such as postgres://user:password@localhost/postgres")
				}
			}
			return a.onBench(cmd.Context(), &b, func(ctx context.Context, head benchHead) error { return a.bench(ctx, &b, head, cases) })
		},
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the cases, and run none")
	cmd.Flags().IntVar(&b.Scale, "scale", 1, "multiply every size by `N`")
	cmd.Flags().StringVar(&database, "postgres", "", "run the cases on PostgreSQL, in databases that they create and drop on the server at this `URL`")
	cmd.Flags().StringVar(&b.Etcd, "etcd", "", "with --postgres, run the cases on a cluster, with the etcd at this `URL`")
	cmd.PersistentFlags().StringVar(&b.ProfileDir, "profile", "", "write the CPU profiles of each case to this `DIR`")
	cmd.AddCommand(a.soakCommand(&b), a.relayCommand())
	return a.withJSON(cmd)
}

func pickCases(pattern string) ([]bench.Case, error) {
	names, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("PATTERN is not a regular expression: %w", err)
	}
	cases := slices.DeleteFunc(bench.Cases(), func(c bench.Case) bool { return !names.MatchString(c.Name) })
	if len(cases) == 0 {
		return nil, fmt.Errorf("no case's name matches %q; `holdfast bench --list` has them all", pattern)
	}
	return cases, nil
}

// onBench gives a bench its program and folders, for as long as it runs.
func (a *app) onBench(ctx context.Context, b *bench.Bench, run func(context.Context, benchHead) error) error {
	if b.ProfileDir != "" {
		if err := os.MkdirAll(b.ProfileDir, 0o700); err != nil {
			return fmt.Errorf("make the folder for --profile: %w", err)
		}
	}
	return onScratch(ctx, "bench", false, func(ctx context.Context, self, dir string) error {
		b.Program, b.Dir = self, dir
		machine, err := gauge.Survey(dir)
		if err != nil {
			return err
		}
		head := benchHead{Version: holdfast.Version(), Machine: machine}
		a.printNow(head.print)
		return run(ctx, head)
	})
}

func (a *app) bench(ctx context.Context, b *bench.Bench, head benchHead, cases []bench.Case) error {
	report := benchReport{benchHead: head}
	for _, c := range cases {
		result := b.Run(ctx, c)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		report.Results = append(report.Results, result)
		a.printNow(benchResult(result).print)
	}

	err := a.print(report, report.print)
	if slices.ContainsFunc(report.Results, func(r bench.Result) bool { return r.Error != "" }) {
		return errors.Join(err, errShown)
	}
	return err
}

func (a *app) soakCommand(b *bench.Bench) *cobra.Command {
	var length time.Duration
	cmd := &cobra.Command{
		Use:   "soak",
		Short: "Keep a gateway under mixed load, and watch its memory, goroutines, files and disk",
		Args:  namedArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if length < soakShortest || length > soakLongest {
				return misuse(cmd, "--for must be from 10s to 4h")
			}
			return a.onBench(cmd.Context(), b, func(ctx context.Context, head benchHead) error {
				soak, err := b.Soak(ctx, length, func(r bench.Reading) { a.printNow(soakReading(r).print) })
				if err != nil {
					return err
				}
				report := soakReport{head, soak}
				return a.print(report, report.print)
			})
		},
	}
	cmd.Flags().DurationVar(&length, "for", 20*time.Minute, "how long the load lasts, as a `DURATION`")
	return cmd
}

// relayCommand is started as a gateway is, and so with the word serve after it.
func (a *app) relayCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "relay SERVE",
		Short:  "Be the benchmark's baseline",
		Hidden: true,
		Args:   namedArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := config.Load(a.configPath, holdfast.Known(builtIn()...))
			if err != nil {
				return err
			}
			return bench.Relay(cfg)
		},
	}
}
