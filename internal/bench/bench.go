// Package bench measures real gateways of one binary, on temporary state, against a scripted
// model and fake platforms on loopback.
//
// A [Case] is a row of the table in [Cases]. It runs once at each of its sizes, each time on a
// rig of its own, and fails unless the work was really done. It reaches the gateway only as a
// user would, so a row for another store is the same function after other settings.
package bench

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"
)

// patience is how long a case may take at one size. Only a failure uses it up.
const patience = 5 * time.Minute

// Case is one thing to measure.
type Case struct {
	Name  string `json:"name"`
	About string `json:"about"`
	// Sizes start with a usual input and ten times that. Unit is what they count.
	Sizes []int  `json:"sizes"`
	Unit  string `json:"unit"`
	// Op is what the CPU time is divided by.
	Op string `json:"op"`

	// opGrows says that a larger size makes each operation larger, and not more of them.
	opGrows bool
	sizeMin int // if the case shows nothing at the size of a tiny run
	targets []Target
	run     func(context.Context, *rig) error
}

// Cases returns them all, in the order in which they run.
func Cases() []Case {
	return slices.Concat(turnCases(), verbCases(), viewCases(), toolCases(), scriptCases(), taskCases(), stateCases(), lifeCases(), clusterCases())
}

func tenfold(usual int) []int { return []int{usual, 10 * usual} }

// Bench runs cases, one at a time.
type Bench struct {
	Program string // the binary's absolute path
	Dir     string // where each rig makes a folder, and removes it
	// Scale multiplies every size. Zero is a tiny run, which shows only that a case works.
	Scale int
	// ProfileDir, if set, gets CPU profiles of what each case measures.
	ProfileDir string
	// Postgres is a server on which cases may create databases, and Etcd the URL of one for their clusters. Without them those are skipped.
	Postgres *url.URL
	Etcd     string

	baselines map[load]pace
}

// cannot is why a case does not run on this machine.
type cannot string

func (c cannot) Error() string { return string(c) }

// Run measures a case at each of its sizes, and stops at the first that fails.
func (b *Bench) Run(ctx context.Context, c Case) Result {
	result := Result{Case: c}
	if result.Sizes = []int{max(c.sizeMin, 2)}; b.Scale > 0 {
		result.Sizes = nil
		for _, size := range c.Sizes {
			result.Sizes = append(result.Sizes, size*b.Scale)
		}
	}

	for _, size := range result.Sizes {
		sample, err := b.sample(ctx, c, size, result.Samples)
		if why, ok := errors.AsType[cannot](err); ok {
			result.Skipped = string(why)
			break
		}
		if err != nil {
			result.Error = fmt.Sprintf("with %d %s: %v", size, c.Unit, err)
			break
		}
		result.Samples = append(result.Samples, sample)
	}
	result.judge()
	return result
}

func (b *Bench) sample(ctx context.Context, c Case, size int, smaller []Sample) (Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	r, err := b.newRig(b.Program)
	if err != nil {
		return Sample{}, err
	}
	r.name, r.Size, r.smaller = c.Name, size, smaller
	err = c.run(ctx, r)
	return r.Sample, errors.Join(err, r.close())
}
