package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/holdfast-gateway/holdfast/internal/drill"
)

const drillFaultsShown = 20

// drillResult is what drill --json prints.
type drillResult struct {
	Passed bool `json:"passed"`
	drill.Report
	Seed     uint64        `json:"seed,omitempty"`
	Kept     string        `json:"kept,omitempty"`
	Timeline []drill.Event `json:"timeline"`
}

// drillPrinter prints a drill as it goes, or as JSON at its end.
type drillPrinter struct {
	out    io.Writer
	json   bool
	result drillResult
}

func (p *drillPrinter) printf(format string, args ...any) {
	if !p.json {
		_, _ = fmt.Fprintf(p.out, format, args...) // The exit status tells the result too.
	}
}

func (p *drillPrinter) begin() {
	p.printf("A real gateway on temporary state, with a scripted model and a fake Telegram.\n")
	if p.result.Kept != "" {
		p.printf("Its config, state and log are kept in %s.\n", p.result.Kept)
	}
}

func (p *drillPrinter) tell(event drill.Event) {
	p.result.Timeline = append(p.result.Timeline, event)
	if event.Who == "" {
		p.printf("\n%s\n", event.Text)
	} else {
		p.printf("%8.2fs  %-8s %s\n", event.Seconds, event.Who, event.Text)
	}
}

// end prints the report, and returns an error if it holds a fault.
func (p *drillPrinter) end(r drill.Report) error {
	p.result.Report, p.result.Passed = r, len(r.Faults) == 0
	if p.json {
		encoder := json.NewEncoder(p.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(p.result); err != nil {
			return err
		}
	}

	p.counts(r)
	if p.result.Passed {
		p.printf("\nPASS: nothing was lost or repeated.\n")
		return nil
	}
	p.printf("\nFAIL\n")
	for _, fault := range r.Faults[:min(len(r.Faults), drillFaultsShown)] {
		p.printf("  %s\n", fault)
	}
	if more := len(r.Faults) - drillFaultsShown; more > 0 {
		p.printf("  and %d more, which --json lists\n", more)
	}
	return errors.New("the drill failed; --keep keeps the gateway's log and state")
}

func (p *drillPrinter) counts(r drill.Report) {
	p.printf("\n%d jobs and %d kills in %.1f s", r.Jobs, r.Kills.Total, r.Seconds)
	if r.Kills.Boot+r.Kills.Recovery > 0 {
		p.printf(" (%d during boot, %d during recovery)", r.Kills.Boot, r.Kills.Recovery)
	}
	p.printf("\n")

	row := func(name string, count int) { p.printf("  %-26s %6d\n", name, count) }
	row("acknowledged", r.Acknowledged)
	row("answered", r.Answered)
	if r.Explained > 0 {
		row("not run, with a notice", r.Explained)
	}
	row("lost", r.Lost)
	row("answered twice", r.AnsweredTwice)
	row("side effects", r.Effects)
	row("side effects repeated", r.EffectsRepeated)
	row("wrong chat", r.WrongChat)
	row("invalid model requests", r.InvalidRequests)

	if r.Recovers+r.ResentCopies > 0 {
		p.printf("\nWhen told to, users sent /recover %d times and /resend %d times.\n", r.Recovers, r.Resends)
		p.printf("Parts that a /resend brought although they had arrived: %d.\n", r.ResentCopies)
	}
}
