package config

import (
	"fmt"
	"strings"
	"unicode"
)

// problemsMax is how many one error spells out.
const problemsMax = 100

// Problem is one thing wrong with the settings. It never quotes a value, since
// any value may be a misplaced secret.
type Problem struct {
	Path   string // such as agents.main.model; empty for the file as a whole
	Source string // such as "line 12" or a variable's name; empty if neither set it
	Cause  string
	Remedy string
}

func (p Problem) String() string {
	place := p.Path + p.Source
	if p.Path != "" && p.Source != "" {
		place = fmt.Sprintf("%s (%s)", p.Path, p.Source)
	}
	if place != "" {
		place += ": "
	}
	return strings.TrimSuffix(place+p.Cause+"; "+p.Remedy, "; ")
}

// Error lists all that is wrong with the settings.
type Error struct {
	File     string // empty if no file was read
	Problems []Problem
}

func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString("invalid configuration")
	if e.File != "" {
		text.WriteString(" in " + e.File)
	}
	text.WriteString(":")
	for _, p := range e.Problems {
		text.WriteString("\n  " + p.String())
	}
	return text.String()
}

// report gathers problems. It keeps only the first for a path and all below
// it: a value that could not be read would otherwise also be called missing.
type report struct {
	file     string
	hosted   bool   // the settings are a tenant's, which has no variables
	sought   string // where the file is, or would be
	problems []Problem
	failed   map[string]bool
	sources  map[string]string // by path
}

func newReport() *report {
	return &report{failed: map[string]bool{}, sources: map[string]string{}}
}

func (r *report) add(at key, cause, remedy string) {
	for depth := range at {
		if r.failed[at[:depth+1].String()] {
			return
		}
	}
	r.failed[at.String()] = true
	r.note(at, r.sources[at.String()], cause, remedy)
}

// note adds a problem that does not stand in the way of further checks.
func (r *report) note(at key, source, cause, remedy string) {
	r.problems = append(r.problems, Problem{at.String(), source, cause, remedy})
}

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	if more := len(r.problems) - problemsMax; more > 0 {
		return &Error{File: r.file, Problems: append(r.problems[:problemsMax:problemsMax], Problem{Cause: fmt.Sprintf("and %d more", more)})}
	}
	return &Error{File: r.file, Problems: r.problems}
}

// printable makes a key fit for a message. What follows a colon, an equals
// sign or a space is cut: it is a value that was run into its key.
func printable(name string) string {
	if i := strings.IndexAny(name, ":= "); i >= 0 && i < len(name)-1 {
		name = name[:i+1] + "…"
	}
	if len(name) > idBytesMax+len("…") {
		name = strings.ToValidUTF8(name[:idBytesMax], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, name)
}

// either returns the remedy for the operator, or the one for a tenant.
func (r *report) either(operator, tenant string) string {
	if r.hosted {
		return tenant
	}
	return operator
}
