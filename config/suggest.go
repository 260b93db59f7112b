package config

import (
	"fmt"
	"slices"
	"strings"
)

// suggest returns the remedy for a word that is none of the options.
func suggest(word string, options []string) string {
	const shownMax = 20

	if len(options) == 0 {
		return "none is available"
	}
	options = options[:min(len(options), shownMax)]
	if best, ok := nearest(word, options); ok {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(options, ", ")
}

// nearest returns the option of which word is likely a misspelling.
func nearest(word string, options []string) (string, bool) {
	word = printable(word)
	best := slices.MinFunc(options, func(a, b string) int {
		return editDistance(word, a) - editDistance(word, b)
	})
	return best, editDistance(word, best) <= min(2, len(best)/2)
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
