package bench

import (
	"context"
	"slices"
)

const (
	crowd = 64
	// loadTurnsMin is the fewest turns that a crowd is timed on.
	loadTurnsMin = 1920
)

// way is what puts a load on a rig.
type way func(context.Context, *rig, load) error

func turnCases() []Case {
	completions := through(func(r *rig) (door, error) { return r.completions(false), nil })
	streamed := through(func(r *rig) (door, error) { return r.completions(true), nil })
	native := through(func(r *rig) (door, error) { return r.native, nil })
	events := through(func(r *rig) (door, error) { return r.events(), nil })

	many := bySessions("http/completions", "/v1/chat/completions", completions)
	many.Sizes, many.targets = append(many.Sizes, 1024), atLeast(shareOfUsual, 80, 1024)
	cases := []Case{
		many,
		byTurns("http/completions/long", "/v1/chat/completions", completions, 35),
		{
			Name: "http/completions/alone", About: "One session over /v1/chat/completions, whose history grows",
			Sizes: tenfold(50), Unit: "turns", Op: "turn", targets: atMost(overRelay, 5, 50),
			run: func(ctx context.Context, r *rig) error {
				return completions(ctx, r, load{sessions: 1, turns: r.Size, chunks: 1, waves: 1})
			},
		},
		byChunks("http/completions/chunks", "a caller who takes it whole", completions),
		byChunks("http/completions/stream", "a caller who streams it", streamed),
		bySessions("http/native", "the native API", native),
		byChunks("http/native/events", "a caller who follows the session's events", events),
	}
	for _, name := range chatChannels() {
		chat := through(func(r *rig) (door, error) { return r.channel(name) })
		cases = append(cases, bySessions("channel/"+name, "the "+name+" channel", chat))
		if name == "telegram" {
			cases = append(cases, byTurns("channel/telegram/long", "the telegram channel", chat, 22))
		}
		cases = append(cases, byChunks("channel/"+name+"/chunks", "the "+name+" channel", chat))
	}
	return slices.Concat(cases, []Case{
		bySessions("embed/submit", "Submit, with the gateway and the model in this process", embedded),
		byChunks("embed/chunks", "Submit, with the gateway and the model in this process", embedded),
	})
}

func through(open func(*rig) (door, error)) way {
	return func(ctx context.Context, r *rig, l load) error {
		by, err := open(r)
		if err != nil {
			return err
		}
		return r.besideRelay(ctx, by, l)
	}
}

func (r *rig) crowdOf(sessions, turns int) load {
	return load{sessions: sessions, turns: turns, chunks: 1, waves: r.times(max(1, loadTurnsMin/(sessions*turns)))}
}

func bySessions(name, over string, put way) Case {
	return Case{
		Name: name, About: "Sessions of 10 turns at once, over " + over, Sizes: tenfold(crowd), Unit: "sessions", Op: "turn",
		run: func(ctx context.Context, r *rig) error { return put(ctx, r, r.crowdOf(r.Size, r.times(10))) },
	}
}

func byTurns(name, over string, put way, sharePercent float64) Case {
	return Case{
		Name: name, About: "64 sessions at once, over " + over, Sizes: tenfold(5), Unit: "turns each", Op: "turn",
		targets: atLeast(shareOfRelay, sharePercent, 50),
		run:     func(ctx context.Context, r *rig) error { return put(ctx, r, r.crowdOf(r.times(crowd), r.Size)) },
	}
}

func byChunks(name, to string, put way) Case {
	return Case{
		Name: name, About: "16 sessions of 4 turns, with a model that streams each answer, for " + to,
		Sizes: tenfold(200), Unit: "chunks", Op: "turn", opGrows: true,
		run: func(ctx context.Context, r *rig) error {
			return put(ctx, r, load{sessions: r.times(16), turns: 4, chunks: r.Size, waves: 1})
		},
	}
}
