package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/doctor"
	"github.com/holdfast-gateway/holdfast/internal/stores/database"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// examination is what `holdfast doctor` prints.
type examination struct {
	Running  bool `json:"running"`
	Failures int  `json:"failures"`
	Warnings int  `json:"warnings"`
	doctor.Report

	gateway  *client.Client // nil if it is not running
	status   api.Status
	unopened error
}

func (a *app) doctorCommand() *cobra.Command {
	var fix, strict bool
	cmd := a.withJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Look for what is wrong, and name its cure",
		Long: `Look for what is wrong, and name its cure, whether or not the gateway runs.

It spends no tokens, and takes no messages from a channel. The exit status is 1 if
there is a failure, and 78 if the state is from a newer release.`,
		Args: namedArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e := a.examine(cmd.Context(), fix)
			switch err := a.print(e, func(w io.Writer) { a.printExamination(w, e) }); {
			case err != nil:
				return err
			case errors.Is(e.unopened, persistence.ErrFormatTooNew):
				return errors.Join(errShown, e.unopened)
			case e.Failures > 0, strict && e.Warnings > 0:
				return errShown
			}
			return nil
		},
	})
	cmd.Flags().BoolVar(&fix, "fix", false, "mend what is safe to mend; no data is dropped, and no tombstone lifted")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return cmd
}

func (a *app) examine(ctx context.Context, fix bool) (e examination) {
	// These come first, since their fixes may start the gateway.
	around := doctor.Run(ctx, fix, a.hostChecks()...)

	gateway, status, err := a.ownGateway(ctx)
	if err == nil {
		e.Report, err = gateway.Examine(ctx, fix)
		e.Running, e.gateway, e.status = true, gateway, status
	} else if a.remoteAddress() == "" {
		e.Report, e.unopened = holdfast.Examine(ctx, a.configPath, fix, append(builtIn(), holdfast.WithDatabase(readDatabase))...)
	}

	e.Findings = slices.Concat([]doctor.Finding{a.judgeGateway(status, err)}, e.Findings, around.Findings)
	e.Failures, e.Warnings = e.Count(doctor.Failure), e.Count(doctor.Warning)
	return e
}

// readDatabase takes no lease, so other nodes work on meanwhile.
func readDatabase(ctx context.Context, cfg config.Config, _ logrus.FieldLogger) (persistence.Store, error) {
	return database.Read(ctx, cfg.Store)
}

// judgeGateway says how the gateway has answered.
func (a *app) judgeGateway(status api.Status, err error) (f doctor.Finding) {
	refusal, _ := errors.AsType[*client.Error](err)
	_, misconfigured := errors.AsType[*config.Error](err)
	switch {
	case err == nil && status.Operation != nil && !status.Operation.SuspendedUntil.IsZero():
		f = doctor.Finding{Level: doctor.Warning, Message: "it is suspended until " + localTime(status.Operation.SuspendedUntil), Cure: "wait, or run `holdfast resume`"}
	case err == nil:
		f = doctor.Finding{Level: doctor.OK, Message: fmt.Sprintf("version %s runs as pid %d, in boot %d", status.Version, status.PID, status.Boot.Boot)}
	case misconfigured:
		f = doctor.Finding{Level: doctor.Warning, Message: "it cannot be called, since the config gives no address or token", Cure: "mend the config"}
	case refusal != nil && refusal.Code == client.CodeNotRunning && a.remoteAddress() == "":
		f = doctor.Finding{Level: doctor.OK, Message: "it is not running, so its state is read directly"}
	case refusal != nil && refusal.Status == http.StatusForbidden:
		f = doctor.FromError(doctor.Failure, err, "set "+tokenVariable+" to that, or ask the operator; `holdfast status` shows how your tenant stands")
	case errors.Is(err, errOtherGateway):
		f = doctor.FromError(doctor.Warning, err, "")
	default:
		f = doctor.FromError(doctor.Failure, err, "look at its log")
	}
	f.Check = "gateway"
	return f
}

func (a *app) printExamination(w io.Writer, e examination) {
	var t table
	fixable := 0
	for _, f := range e.Findings {
		level := string(f.Level)
		if f.Level == doctor.Failure {
			level = strings.ToUpper(level)
		}
		t.add(level, f.Check, f.Message)
		if f.Cure != "" {
			t.add("", "", "Cure: "+f.Cure)
		}
		if f.Fixable {
			fixable++
		}
	}
	t.print(w)

	fmt.Fprintf(w, "\n%d failure(s), %d warning(s).", e.Failures, e.Warnings)
	if fixable > 0 {
		fmt.Fprintf(w, " `%s` mends %d.", a.suggestion("doctor", "--fix"), fixable)
	}
	fmt.Fprintln(w)
}
