package sim

import (
	"math/rand/v2"
	"time"
)

// dice is the one source of chance in a world.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(p float64) bool { return d.Float64() < p }

// upTo returns a whole number of milliseconds.
func (d dice) upTo(limit time.Duration) time.Duration {
	return time.Duration(d.Int64N(limit.Milliseconds()+1)) * time.Millisecond
}

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

// happening is a row in a table of things that the outside world does.
type happening struct {
	name   string
	weight int
	do     func(*world)
}

// mix returns a table with weights of one seed's own. Leaving rows out and
// stressing others reaches states that an even mix would not. The first row stays.
func (d dice) mix(table []happening) (mixed []*happening) {
	for i := range table {
		factor := pick(d, 0, 1, 1, 3)
		if i == 0 {
			factor = max(factor, 1)
		}
		for range table[i].weight * factor {
			mixed = append(mixed, &table[i])
		}
	}
	return mixed
}
