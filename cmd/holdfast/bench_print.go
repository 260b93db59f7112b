package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/bench"
	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
)

// printNow prints a part of a long verb's result as soon as it is known. JSON comes whole, at the end.
func (a *app) printNow(text func(io.Writer)) {
	if !a.json {
		text(os.Stdout)
	}
}

func (a *app) printCases(cases []bench.Case) error {
	return a.print(struct {
		Cases []bench.Case `json:"cases"`
	}{cases}, func(w io.Writer) {
		rows := table{{"CASE", "USUAL SIZE", "MEASURES"}}
		for _, c := range cases {
			rows.add(c.Name, fmt.Sprint(c.Sizes[0], " ", c.Unit), c.About)
		}
		rows.print(w)
	})
}

type benchHead struct {
	Version string        `json:"version"`
	Machine gauge.Machine `json:"machine"`
}

func (h benchHead) print(w io.Writer) {
	m := h.Machine
	fmt.Fprintf(w, "Holdfast %s, %s, %s, on %d cores of %s. A synced write takes %s.\n",
		h.Version, m.Go, m.System, m.Cores, cmp.Or(m.Processor, "an unnamed processor"), amount(m.SyncMS, "ms"))
}

type benchResult bench.Result

func (r benchResult) print(w io.Writer) {
	fmt.Fprintf(w, "\n%s: %s\n", r.Name, r.About)
	var rows table
	for _, s := range r.Samples {
		var figures []string
		for _, f := range s.Figures {
			figures = append(figures, f.Name+" "+amount(f.Value, f.Unit))
		}
		rows.add("", fmt.Sprint(s.Size, " ", r.Unit), "CPU "+amount(s.CPU, "ms")+"/"+r.Op, strings.Join(figures, ", "))
	}
	rows.print(w)

	if r.Growth != 0 {
		fmt.Fprintf(w, "  growth %.2f\n", r.Growth)
	}
	for _, t := range r.Targets {
		fmt.Fprintf(w, "  %s\n", r.verdict(t))
	}
	if r.Skipped != "" {
		fmt.Fprintf(w, "  cannot run here: %s\n", plain(r.Skipped))
	}
	if r.Error != "" {
		fmt.Fprintf(w, "  FAILED %s\n", plain(r.Error))
	}
}

func (r benchResult) verdict(t bench.Target) string {
	verdict, bound := "MISSED", "at most"
	if t.Met {
		verdict = "met"
	}
	if t.Floor {
		bound = "at least"
	}
	return fmt.Sprintf("%s: %s %s with %d %s; the target is %s %s",
		verdict, t.Name, amount(t.Value, t.Unit), t.Size, r.Unit, bound, amount(t.Limit, t.Unit))
}

// benchReport is what bench --json prints.
type benchReport struct {
	benchHead
	Results []bench.Result `json:"results"`
}

// print sums up the results, which have each been printed.
func (r benchReport) print(w io.Writer) {
	var faults table
	var targets, met, measured int
	for _, result := range r.Results {
		switch {
		case result.Error != "":
			faults.add("", result.Name, "FAILED")
		case result.Skipped != "":
			faults.add("", result.Name, "cannot run here")
		default:
			measured++
		}
		for _, t := range result.Targets {
			if targets++; t.Met {
				met++
			} else {
				faults.add("", result.Name, benchResult(result).verdict(t))
			}
		}
	}
	fmt.Fprintf(w, "\nCases measured: %d of %d. Targets met: %d of %d.\n", measured, len(r.Results), met, targets)
	faults.print(w)
	fmt.Fprintln(w, "Growth compares the CPU time for a unit of work at the two sizes: 1 is linear, and more is worse.")
}

type soakReading bench.Reading

func (r soakReading) print(w io.Writer) {
	fmt.Fprintf(w, "%6.0f s %8d turns %6.0f MiB of memory %6.0f MiB of live heap %6.0f goroutines %5.0f file descriptors %7.1f MiB on disk\n",
		r.Seconds, r.Turns, r.MemoryMiB, r.HeapMiB, r.Goroutines, r.Files, r.DiskMiB)
}

// soakReport is what bench soak --json prints.
type soakReport struct {
	benchHead
	bench.Soak
}

func (r soakReport) print(w io.Writer) {
	rows := table{{"MEDIAN OF QUARTER", "1", "2", "3", "4", "COURSE"}}
	for _, t := range r.Trends {
		row := []string{t.Name}
		for _, median := range t.Quarters {
			row = append(row, amount(median, t.Unit))
		}
		rows.add(append(row, string(t.Course))...)
	}
	fmt.Fprintln(w)
	rows.print(w)
}

// amount gives three digits of a number, or all of those before its point.
func amount(value float64, unit string) string {
	if math.Abs(value) >= 100 {
		value = math.Round(value)
	} else {
		value, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", value), 64) // It is a number.
	}
	if len(unit) > 1 {
		unit = " " + unit
	}
	return strconv.FormatFloat(value, 'f', -1, 64) + unit
}
