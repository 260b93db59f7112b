package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/internal/drill"
)

const (
	// drillPatience outlasts the 25 s pause of a chat whose warning has been cut short four times.
	drillPatience = 40 * time.Second
	// drillKillsMax bounds the record of jobs, which is kept in memory.
	drillKillsMax = 20_000
)

type drillFlags struct {
	kills int
	seed  uint64
	keep  bool
}

func (a *app) drillCommand() *cobra.Command {
	var flags drillFlags
	cmd := &cobra.Command{
		Use:   "drill",
		Short: "Kill a real gateway at work, and count what it loses or repeats",
		Long: `Run this binary as a real gateway, give it work over Telegram and HTTP, kill it
with SIGKILL at the worst moments, and count what was lost or repeated.

It needs no key and no set-up. The model and Telegram are played on loopback, the
state is temporary, and your own config and state are not touched. The exit
status is 1 if anything went wrong.`,
		Example: "  holdfast drill\n  holdfast drill --kills 1000 --seed 7",
		Args:    namedArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch given := cmd.Flags().Changed; {
			case given("kills") && (flags.kills < 1 || flags.kills > drillKillsMax):
				return misuse(cmd, "--kills must be from 1 to %d; leave it out for the staged drill", drillKillsMax)
			case given("seed") && !given("kills"):
				return misuse(cmd, "--seed is for a soak; add --kills N, or leave it out")
			case !given("seed") && given("kills"):
				flags.seed = 1 + rand.Uint64N(1_000_000)
			}
			return a.drill(cmd.Context(), flags)
		},
	}
	cmd.Flags().IntVar(&flags.kills, "kills", 0, "soak instead: kill `N` times, at random moments under load, up to 20000")
	cmd.Flags().Uint64Var(&flags.seed, "seed", 0, "the `NUMBER` that picks a soak's jobs and moments (default random)")
	cmd.Flags().BoolVar(&flags.keep, "keep", false, "keep the gateway's config, state and log")
	return a.withJSON(cmd)
}

func (a *app) drill(ctx context.Context, flags drillFlags) error {
	return onScratch(ctx, "drill", flags.keep, func(ctx context.Context, self, dir string) error {
		printer := &drillPrinter{app: a, result: drillResult{Seed: flags.seed}}
		if flags.keep {
			printer.result.Kept = dir
		}

		printer.begin()
		report, err := drill.Run(ctx, drill.Options{
			Program: []string{self}, Dir: dir, Kills: flags.kills, Seed: flags.seed,
			Patience: drillPatience, Tell: printer.tell,
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		return printer.end(report)
	})
}
