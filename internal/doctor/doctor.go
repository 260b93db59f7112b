// Package doctor examines a gateway and its state, and mends what is safe to mend.
//
// A check changes nothing. What it finds names its cure, and may bring a fix, which
// runs only when asked for. No fix discards data or gives work another attempt.
package doctor

import (
	"context"
	"slices"
	"sync"
)

// Level is how much a finding matters.
type Level string

// The levels, from least to most.
const (
	OK      Level = "ok"
	Fixed   Level = "fixed"
	Warning Level = "warning" // the gateway works, and something needs a look
	Failure Level = "failure" // some of it does not work, or its data is at risk
)

// Finding is one thing that a check has seen. It holds no secret.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level" enum:"ok,fixed,warning,failure"`
	Message string `json:"message"`
	Cure    string `json:"cure,omitempty"`
	Fixable bool   `json:"fixable,omitempty" doc:"Whether doctor --fix mends it."`

	// Fix, if set, carries out the cure.
	Fix func(context.Context) error `json:"-"`
}

// Check is one subject. [Run] fills in each finding's Check and Fixable.
type Check struct {
	Name string
	Run  func(context.Context) []Finding
}

// Report is the findings of some checks, in their order.
type Report struct {
	Findings []Finding `json:"findings"`
}

// Count returns how many findings have a level.
func (r Report) Count(level Level) (count int) {
	for _, f := range r.Findings {
		if f.Level == level {
			count++
		}
	}
	return count
}

// Run runs the checks side by side. If fix is set, it then applies their fixes one
// at a time, and runs each check that had one again.
func Run(ctx context.Context, fix bool, checks ...Check) Report {
	found := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { found[i] = check.findings(ctx) })
	}
	running.Wait()

	for i, check := range checks {
		if fix && slices.ContainsFunc(found[i], func(f Finding) bool { return f.Fixable }) {
			found[i] = check.mend(ctx, found[i])
		}
	}
	return Report{Findings: slices.Concat(found...)}
}

func (c Check) findings(ctx context.Context) []Finding {
	found := c.Run(ctx)
	for i := range found {
		found[i].Check, found[i].Fixable = c.Name, found[i].Fix != nil
	}
	return found
}

// mend calls a finding fixed only if the check no longer finds it.
func (c Check) mend(ctx context.Context, before []Finding) (fixed []Finding) {
	failures := map[string]error{}
	for _, f := range before {
		if f.Fixable {
			failures[f.Message] = f.Fix(ctx)
		}
	}

	after := c.findings(ctx)
	for _, f := range before {
		i := slices.IndexFunc(after, func(still Finding) bool { return still.Message == f.Message })
		switch err := failures[f.Message]; {
		case !f.Fixable:
		case err != nil && i >= 0:
			after[i].Message += "; the fix failed: " + err.Error()
		case err != nil:
			f.Message += "; the fix failed: " + err.Error()
			after = append(after, f)
		case i < 0:
			fixed = append(fixed, Finding{Check: c.Name, Level: Fixed, Message: f.Message})
		}
	}
	return append(fixed, after...)
}
