package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
)

const (
	// scriptRest stands for a model's time, in which the gateway replaces its spare script process.
	scriptRest  = 50 * time.Millisecond
	scriptFiles = 50
	overPlain   = "p50 more than with a plain call"

	// Each of these calls step so many times, and returns how often that was true.
	inSequence = "let n = 0; for (let i = 0; i < %d; i++) n += await step(i); return n"
	inParallel = "return (await Promise.all(Array.from({length: %d}, (_, i) => step(i)))).filter(Boolean).length"
)

func scriptCases() []Case {
	return []Case{
		{
			Name: "script/trivial", About: "Turns whose script adds two numbers", Sizes: tenfold(2), Unit: "turns", Op: "turn",
			targets: atMost(overPlain, 10, 20), run: trivialScripts,
		},
		summaryCase("script/task", "a script", func(files int) plan {
			return plan{[]response{code(`const texts = await Promise.all(Array.from({length: %d}, (_, i) => read({path: "reports/" + i + ".md"})))
return write({path: "summary.txt", content: texts.map(text => text.split("\n")[0] + "\n").join("")})`, files)}, "Wrote", 1}
		}),
		readingScript("script/read", "in sequence", inSequence),
		readingScript("script/read/parallel", "all at once", inParallel),
		writingScript("script/write", "in sequence", inSequence),
		writingScript("script/write/parallel", "all at once", inParallel),
	}
}

func code(source string, args ...any) response {
	return calling("code", `{"code":%q}`, fmt.Sprintf(source, args...))
}

func returning(value int, call response) plan {
	return plan{[]response{call}, fmt.Sprintf(`"value":%d}`, value), 1}
}

func readingScript(name, how, loop string) Case {
	return Case{
		Name: name, About: "A script that reads files of 2 KB " + how, Sizes: tenfold(100), Unit: "reads", Op: "read",
		targets: atMost("p50", 300, 1000),
		run: func(ctx context.Context, r *rig) error {
			if err := r.writeReports("reports", scriptFiles); err != nil {
				return err
			}
			const step = "const step = i => read({path: `reports/${i %% %d}.md`}).then(text => text.startsWith(%q))\n"
			return r.measurePlan(ctx, 3, r.Size, returning(r.Size, code(step+loop, scriptFiles, heading, r.Size)))
		},
	}
}

func writingScript(name, how, loop string) Case {
	return Case{
		Name: name, About: "A script that writes files " + how, Sizes: tenfold(10), Unit: "files", Op: "file",
		run: func(ctx context.Context, r *rig) error {
			const step = "const step = i => write({path: `out/${i}.txt`, content: 'text'}).then(() => true)\n"
			return r.measureWrites(ctx, returning(r.Size, code(step+loop, r.Size)))
		},
	}
}

func trivialScripts(ctx context.Context, r *rig) error {
	if err := r.writeReports("reports", 1); err != nil {
		return err
	}
	if err := r.start(ctx); err != nil {
		return err
	}
	trivial := returning(2, code("return 1 + 1"))
	if _, err := r.follow(ctx, trivial); err != nil { // There is no spare process before the first.
		return err
	}
	plain, err := r.restedTurns(ctx, plan{[]response{readReport(0)}, heading, 1})
	if err != nil {
		return err
	}
	return r.measure(ctx, r.Size, func(ctx context.Context) error {
		scripted, err := r.restedTurns(ctx, trivial)
		r.noteTime("p50", scripted)
		r.noteTime(overPlain, scripted-plain)
		return err
	})
}

func (r *rig) restedTurns(ctx context.Context, p plan) (p50 time.Duration, err error) {
	took := make([]time.Duration, r.Size)
	for i := range took {
		if err := pause(ctx, scriptRest); err != nil {
			return 0, err
		}
		began := time.Now()
		if _, err := r.follow(ctx, p); err != nil {
			return 0, err
		}
		took[i] = time.Since(began)
	}
	return gauge.Quantile(took, 0.5), nil
}
