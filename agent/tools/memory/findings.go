package memory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/paths"
	"github.com/holdfast-gateway/holdfast/internal/runes"
)

const (
	snippetBytesMin = 120
	snippetBytesMax = 480
	flawsShownMax   = 3
)

// findings is the outcome of a search.
type findings struct {
	hits    []hit
	weights map[string]float64 // by term

	notes    int
	flaws    map[string]string // why a path was not wholly searched
	cutShort bool
}

// render returns at most room bytes. The worst hits are the first to go.
func (f findings) render(room int) string {
	notices := f.notices()
	if len(notices) > room/2 {
		notices = "[some notes were not searched]\n"
	}

	body := f.body(room - len(notices))
	return runes.Prefix(strings.TrimSuffix(body+notices, "\n"), room)
}

func (f findings) body(room int) (body string) {
	switch {
	case f.notes == 0 && len(f.flaws) == 0:
		return "[there are no notes yet]\n"
	case len(f.hits) == 0:
		return fmt.Sprintf("[no match; notes searched: %d; try other words, or another language]\n", f.notes)
	}

	const leftOut = "[no room for more matches]\n"
	size := min(max(room/len(f.hits)*2/3, snippetBytesMin), snippetBytesMax)
	words := newAnalyzer()
	for _, h := range f.hits {
		s := snippetOf(h.passage, f.weights, size, words)
		// The indent keeps a note's text from passing for another hit, or a notice.
		entry := fmt.Sprintf("%s:%d-%d\n  %s\n", paths.OneLine(h.path), s.first, s.last, strings.ReplaceAll(s.text, "\n", "\n  "))
		if len(body)+len(entry)+len(leftOut) > room {
			return body + leftOut
		}
		body += entry
	}
	return body
}

func (f findings) notices() (notices string) {
	flawed := slices.Sorted(maps.Keys(f.flaws))
	for _, path := range flawed[:min(len(flawed), flawsShownMax)] {
		notices += fmt.Sprintf("[skipped %s: %s]\n", paths.OneLine(path), f.flaws[path])
	}
	if len(flawed) > flawsShownMax {
		notices += fmt.Sprintf("[skipped %d more]\n", len(flawed)-flawsShownMax)
	}
	if f.cutShort {
		notices += fmt.Sprintf("[skipped all past the first %d files or %d MiB; move old notes out of memory/]\n", entriesMax, notesBytesMax>>20)
	}
	return notices
}
