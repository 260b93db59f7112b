package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

const heartbeatMessage = "This is your heartbeat. If there is a HEARTBEAT.md in your workspace, work through it. " +
	"If nothing needs the user's attention, answer NO_REPLY."

func (a *app) cronCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cron",
		Short: "Add, list and steer scheduled jobs",
		Long:  "Add, list and steer scheduled jobs. Alone, it lists them. An agent can do the same with its cron tool.",
		RunE:  a.online(a.listJobs),
	}
	order := func(verb, short string) *cobra.Command {
		return a.jobCommand(verb+" ID", short, func(ctx context.Context, gateway *client.Client, args []string) (cron.Job, error) {
			return gateway.OrderJob(ctx, args[0], verb)
		})
	}
	cmd.AddCommand(
		listVerb(cmd, "List the jobs"),
		a.addJobCommand(),
		a.jobCommand("show ID", "Describe a job", func(ctx context.Context, gateway *client.Client, args []string) (cron.Job, error) {
			return gateway.Job(ctx, args[0])
		}),
		a.editJobCommand(),
		order("pause", "Stop a job's schedule"),
		order("resume", "Start a job's schedule again"),
		order("run", "Run a job now, beside its schedule"),
		&cobra.Command{Use: "remove ID", Aliases: []string{"rm"}, Short: "Remove a job and its history, and cancel any run", Args: namedArgs, RunE: a.online(a.removeJob)},
		a.runsCommand(),
	)
	return a.withJSON(cmd)
}

// jobCommand returns a verb that does something to one job, and prints it.
func (a *app) jobCommand(use, short string, do func(context.Context, *client.Client, []string) (cron.Job, error)) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: namedArgs, RunE: a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
		job, err := do(ctx, gateway, args)
		if err != nil {
			return err
		}
		return a.print(job, func(w io.Writer) { printJob(w, job) })
	})}
}

func specFlags(flags *pflag.FlagSet, spec *cron.Spec) {
	flags.StringVar(&spec.At, "at", "", "once: a local `TIME` such as \"2027-03-01 09:00\", or an offset such as 20m")
	flags.StringVar(&spec.Every, "every", "", "an `INTERVAL` such as 30m or 1d")
	flags.StringVar(&spec.Cron, "cron", "", "a cron `EXPRESSION` such as \"0 9 * * mon-fri\"")
	flags.StringVar(&spec.Zone, "tz", "", "an IANA `ZONE` (default: the config's timezone)")
	flags.StringVar(&spec.Message, "message", "", "the `TEXT` that the agent is asked, in a fresh context")
	flags.StringVar(&spec.Command, "command", "", "a shell `COMMAND` to run instead, with no model; not under access: read-only")
	flags.StringVar(&spec.Name, "name", "", "a `NAME` for lists and alerts")
	flags.StringVar(&spec.Model, "model", "", "`PROVIDER/NAME`, in place of the agent's")
	flags.StringVar(&spec.Timeout, "timeout", "", "the longest `TIME` for one run")
	flags.StringVar((*string)(&spec.Missed), "missed", "", "the `POLICY` for missed slots: latest (default), skip or all")
	flags.StringVar(&spec.MaxLate, "max-late", "", "skip a slot that is later than this `TIME` (default 24h, and none with --at)")
	flags.StringVar((*string)(&spec.Overlap), "overlap", "", "the `POLICY` while the last run is going: skip (default), queue or replace")
}

func (a *app) addJobCommand() *cobra.Command {
	var job api.NewJob
	var heartbeat bool
	cmd := a.jobCommand("add", "Add a job, and show its next runs", func(ctx context.Context, gateway *client.Client, _ []string) (cron.Job, error) {
		if heartbeat {
			job.Name, job.Message, job.Missed = cmp.Or(job.Name, "heartbeat"), cmp.Or(job.Message, heartbeatMessage), cmp.Or(job.Missed, cron.MissedSkip)
			if job.At+job.Every+job.Cron == "" {
				job.Every = "30m"
			}
		}
		return gateway.AddJob(ctx, job)
	})
	cmd.Example = `  holdfast cron add --cron "0 8 * * *" --message "Sum up my notes" --session main:telegram:42
  holdfast cron add --every 1h --command "df -h /"
  holdfast cron add --heartbeat --session main:telegram:42`
	specFlags(cmd.Flags(), &job.Spec)
	cmd.Flags().StringVar(&job.Session, "session", "cli", "where its results go: a session's `NAME`, or a key of the chat verb")
	cmd.Flags().BoolVar(&heartbeat, "heartbeat", false, "every 30m, work through HEARTBEAT.md and speak only if needed")
	return cmd
}

func (a *app) editJobCommand() *cobra.Command {
	var spec cron.Spec
	cmd := a.jobCommand("edit ID", "Change a job; what is left out stays", func(ctx context.Context, gateway *client.Client, args []string) (cron.Job, error) {
		return gateway.EditJob(ctx, args[0], spec)
	})
	specFlags(cmd.Flags(), &spec)
	return cmd
}

func (a *app) removeJob(ctx context.Context, gateway *client.Client, args []string) error {
	removed := struct {
		ID string `json:"removed"`
	}{args[0]}
	if err := gateway.RemoveJob(ctx, removed.ID); err != nil {
		return err
	}
	return a.print(removed, func(w io.Writer) { fmt.Fprintf(w, "Removed %s.\n", oneLine(removed.ID)) })
}
