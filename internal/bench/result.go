package bench

import (
	"slices"
	"time"
)

// Result is what a case came to.
type Result struct {
	Case
	Samples []Sample `json:"samples"`
	// Growth is the CPU time for a unit of work at ten times the size, over that at the usual
	// size. It is about 1 where cost is linear, and 0.1 where size costs nothing.
	Growth  float64  `json:"growth,omitempty"`
	Targets []Target `json:"targets,omitempty"`

	Skipped string `json:"skipped,omitempty"` // why it cannot run here
	Error   string `json:"error,omitempty"`
}

// Sample is a case at one size.
type Sample struct {
	Size    int     `json:"size"`
	Ops     int     `json:"ops"`
	Seconds float64 `json:"seconds"`
	// CPU is the milliseconds that the gateway and the verbs took for each operation.
	CPU      float64  `json:"cpu_ms_per_op"`
	Figures  []Figure `json:"figures"`
	Profiles []string `json:"profiles,omitempty"`
}

// Figure is one thing that was measured.
type Figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
}

// Target is a figure at one size, held against a limit.
type Target struct {
	Figure
	Size  int     `json:"size"`
	Limit float64 `json:"limit"`
	Floor bool    `json:"floor"` // the figure is to reach the limit, and not stay within it
	Met   bool    `json:"met"`
}

func atMost(figure string, limit float64, sizes ...int) (targets []Target) {
	for _, size := range sizes {
		targets = append(targets, Target{Figure: Figure{Name: figure}, Size: size, Limit: limit})
	}
	return targets
}

func atLeast(figure string, limit float64, size int) []Target {
	return []Target{{Figure: Figure{Name: figure}, Size: size, Limit: limit, Floor: true}}
}

// judge works out the growth, and each target whose size was run.
func (r *Result) judge() {
	if len(r.Samples) > 1 && r.Samples[0].CPU > 0 {
		usual, large := r.Samples[0], r.Samples[1]
		if r.Growth = large.CPU / usual.CPU; r.opGrows {
			r.Growth *= float64(usual.Size) / float64(large.Size)
		}
	}
	for _, t := range r.targets {
		for _, s := range r.Samples {
			if figure, ok := s.figure(t.Name); ok && s.Size == t.Size {
				t.Figure, t.Met = figure, t.Floor && figure.Value >= t.Limit || !t.Floor && figure.Value <= t.Limit
				r.Targets = append(r.Targets, t)
			}
		}
	}
}

func (s *Sample) figure(name string) (Figure, bool) {
	i := slices.IndexFunc(s.Figures, func(f Figure) bool { return f.Name == name })
	if i < 0 {
		return Figure{}, false
	}
	return s.Figures[i], true
}

func (s *Sample) note(name string, value float64, unit string) {
	s.Figures = append(s.Figures, Figure{name, value, unit})
}

func (s *Sample) noteTime(name string, took time.Duration) { s.note(name, took.Seconds()*1000, "ms") }

// noteWhole gives all the time that was measured.
func (s *Sample) noteWhole(name string) { s.note(name, s.Seconds*1000, "ms") }
