package service

import (
	"fmt"
	"time"
)

const (
	marginMax  = 5 * time.Second
	cleanUpMax = 10 * time.Second
	drainFloor = 5 * time.Second
)

// Deadline is how long a supervisor waits between asking for a stop and killing.
type Deadline struct {
	Limit  time.Duration // zero means for ever
	Source string
	// Problem says why the limit is a guess, or an old reading.
	Problem error
}

// Budget is how a stop spends its deadline.
type Budget struct {
	Source   string  `json:"source" doc:"What sets the deadline."`
	Deadline Seconds `json:"deadline_seconds,omitempty" doc:"Left out if nothing kills a gateway that is slow to stop."`
	Drain    Seconds `json:"drain_seconds"`
	CleanUp  Seconds `json:"clean_up_seconds,omitempty"`
	Margin   Seconds `json:"margin_seconds,omitempty"`
}

// Seconds is a duration as JSON has it.
type Seconds float64

// Duration converts s, to the millisecond.
func (s Seconds) Duration() time.Duration {
	return time.Duration(float64(s) * float64(time.Second)).Round(time.Millisecond)
}

// Budget divides the deadline. The margin to exit in comes first, and then the clean-up, which
// leaves the drain a fair part of a short deadline. The drain gets the rest, up to drainMax.
func (d Deadline) Budget(drainMax time.Duration) Budget {
	if d.Limit == 0 {
		return Budget{Source: d.Source, Drain: Seconds(drainMax.Seconds())}
	}
	margin := min(marginMax, d.Limit/4)
	rest := d.Limit - margin
	cleanUp := min(cleanUpMax, rest-min(drainFloor, rest/2))
	return Budget{
		Source: d.Source, Deadline: Seconds(d.Limit.Seconds()),
		Drain: Seconds(min(rest-cleanUp, drainMax).Seconds()), CleanUp: Seconds(cleanUp.Seconds()), Margin: Seconds(margin.Seconds()),
	}
}

func (b Budget) String() string {
	if b.Deadline == 0 {
		return fmt.Sprintf("drain %s, with no deadline (%s)", b.Drain.Duration(), b.Source)
	}
	return fmt.Sprintf("drain %s, clean-up %s and margin %s, of %s (%s)",
		b.Drain.Duration(), b.CleanUp.Duration(), b.Margin.Duration(), b.Deadline.Duration(), b.Source)
}
