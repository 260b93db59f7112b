package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

const (
	// heading starts each report, and is nowhere else.
	heading = "Report-"
	// rareWord is in the first report alone.
	rareWord = "zeppelin"
)

func toolCases() []Case {
	return []Case{
		summaryCase("tools/read", "one call at a time", func(files int) plan {
			return plan{append(numbered(files, readReport), writeSummary(files)), heading, files}
		}),
		summaryCase("tools/read/batch", "all the reads in one response", func(files int) plan {
			return plan{[]response{atOnce(numbered(files, readReport)...), writeSummary(files)}, heading, files}
		}),
		{
			Name: "tools/write/batch", About: "Files written by the calls of one response", Sizes: tenfold(10), Unit: "files", Op: "file",
			run: func(ctx context.Context, r *rig) error {
				writes := numbered(r.Size, func(n int) response { return calling("write", `{"path":"out/%d.txt","content":"text"}`, n) })
				return r.measureWrites(ctx, plan{[]response{atOnce(writes...)}, "Wrote", r.Size})
			},
		},
		searchCase("tools/grep", "A turn that greps a folder of 2 KB files", 200, "reports", calling("grep", `{"pattern":%q}`, rareWord)),
		searchCase("search/memory", "A turn that searches notes of 2 KB; the first builds the index", 200, "memory",
			calling("memory_search", `{"query":"where is the %s"}`, rareWord)),
		{
			Name: "tools/exec", About: "Commands one after another, with full access", Sizes: tenfold(4), Unit: "commands", Op: "command",
			run: runCommands,
		},
		{
			Name: "sandbox/exec", About: "Commands one after another, in the sandbox", Sizes: tenfold(4), Unit: "commands", Op: "command",
			run: func(ctx context.Context, r *rig) error {
				if support := sandbox.Probe(); !support.Available() {
					return cannot("there is no sandbox here: " + support.Why)
				}
				r.set("agents.main.access", "workspace")
				return runCommands(ctx, r)
			},
		},
	}
}

// writeReports puts files of 2 KB in a folder of the workspace.
func (r *rig) writeReports(folder string, count int) error {
	dir := r.Path("workspace", folder)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for n := range count {
		var text strings.Builder
		fmt.Fprint(&text, heading, n, "\n")
		if n == 0 {
			text.WriteString("The " + rareWord + " is in hangar nine.\n")
		}
		for line := range 30 {
			fmt.Fprintf(&text, "Sales of item %d were as they had been the month before, or nearly.\n", (n*31+line*17)%5000)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(n, ".md")), []byte(text.String()), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func readReport(n int) response { return calling("read", `{"path":"reports/%d.md"}`, n) }

func summaryOf(files int) string {
	var summary strings.Builder
	for n := range files {
		fmt.Fprint(&summary, heading, n, "\n")
	}
	return summary.String()
}

func writeSummary(files int) response {
	return calling("write", `{"path":"summary.txt","content":%q}`, summaryOf(files))
}

// summaryCase is one task, done in one of several ways.
func summaryCase(name, how string, way func(files int) plan) Case {
	return Case{
		Name: name, About: "A turn that reads files and writes their first lines to another, with " + how,
		Sizes: tenfold(5), Unit: "files", Op: "file",
		run: func(ctx context.Context, r *rig) error {
			if err := r.writeReports("reports", r.Size); err != nil {
				return err
			}
			if err := r.measurePlan(ctx, 7, r.Size, way(r.Size)); err != nil {
				return err
			}
			return r.expectFile("summary.txt", summaryOf(r.Size))
		},
	}
}

func (r *rig) measureWrites(ctx context.Context, p plan) error {
	if err := r.measurePlan(ctx, 5, r.Size, p); err != nil {
		return err
	}
	return r.expectFile(fmt.Sprintf("out/%d.txt", r.Size-1), "text")
}

func (r *rig) expectFile(name, want string) error {
	written, err := os.ReadFile(r.Path("workspace", name))
	if err != nil {
		return err
	}
	return expect(string(written), want)
}

func searchCase(name, about string, usual int, folder string, search response) Case {
	return Case{
		Name: name, About: about, Sizes: tenfold(usual), Unit: "files", Op: "search", opGrows: true,
		run: func(ctx context.Context, r *rig) error {
			if err := r.writeReports(folder, r.Size); err != nil {
				return err
			}
			return r.measurePlan(ctx, 11, 1, plan{[]response{search}, "hangar nine", 1})
		},
	}
}

// sum is a command whose output is not in its text.
func sum(n int) response { return calling("exec", `{"command":"echo sum=$((6*7)) %d"}`, n) }

func runCommands(ctx context.Context, r *rig) error {
	return r.measurePlan(ctx, 5, r.Size, plan{numbered(r.Size, sum), "sum=42", r.Size})
}
