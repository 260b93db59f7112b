package memory

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"github.com/holdfast-gateway/holdfast/internal/runes"
)

const (
	queryBytesMax = 1000
	wordBytesMax  = 64 // The rest of a longer word is ignored.
	stemsMax      = 1 << 16
)

// Fillers are indexed, but left out of a query that has anything else.
const (
	fillerWords = " a about am an and any are as at be been but by can could d did do does for from had has have he her" +
		" him his how i if in is it its ll m me my of on or our re s she should so t that the their them there these they" +
		" this to us ve was we were what when where which who whom why with would you your "
	fillerCharacters = "的了是在我你他她它们吗呢吧啊么什这那和与有个們嗎麼這與個"
	koreanParticles  = "은는이가을를에의도와과로으만"
)

// analyzer turns notes into terms. It remembers stems, which are slow to find.
type analyzer struct{ stems map[string]string }

func newAnalyzer() *analyzer { return &analyzer{stems: map[string]string{}} }

// terms yields each term of text with about where it starts.
func (a *analyzer) terms(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for r := range runsOf(text) {
			if r.script == spaced {
				if !yield(a.stem(r.text), r.offset) {
					return
				}
				continue
			}
			for gram, offset := range grams(r.text) {
				if !yield(gram, r.offset+offset) {
					return
				}
			}
		}
	}
}

// join returns the terms of text, each followed by a space.
func (a *analyzer) join(text string) string {
	var joined strings.Builder
	joined.Grow(len(text))
	for term := range a.terms(text) {
		joined.WriteString(term)
		joined.WriteByte(' ')
	}
	return joined.String()
}

func (a *analyzer) stem(word string) string {
	word = runes.Prefix(word, wordBytesMax)
	stem, ok := a.stems[word]
	if !ok {
		word = strings.Clone(word) // Else the map would keep its whole note in memory.
		env := snowballstem.NewEnv(word)
		english.Stem(env)
		if len(a.stems) == stemsMax {
			clear(a.stems)
		}
		stem = env.Current()
		a.stems[word] = stem
	}
	return stem
}

// grams yields every character of text, and every pair of neighbours, with its offset.
func grams(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		previous := 0
		for i, r := range text {
			end := i + utf8.RuneLen(r)
			if i > 0 && !yield(text[previous:end], previous) || !yield(text[i:end], i) {
				return
			}
			previous = i
		}
	}
}

// queryTerms returns the distinct terms to search for. Its error is for the model.
func queryTerms(query string) ([]string, error) {
	if len(query) > queryBytesMax {
		return nil, fmt.Errorf("query is longer than %d bytes; give only the words that matter", queryBytesMax)
	}

	var terms, fillers []string
	words := newAnalyzer()
	for r := range runsOf(query) {
		switch {
		case r.script == unspaced:
			terms = append(terms, queryGrams(r.text)...)
		case strings.Contains(fillerWords, " "+r.text+" "):
			fillers = append(fillers, words.stem(r.text))
		default:
			terms = append(terms, words.stem(r.text))
		}
	}

	if len(terms) == 0 {
		terms = fillers
	}
	if len(terms) == 0 {
		return nil, errors.New("query has no words; give some to search for, or use grep for symbols")
	}
	slices.Sort(terms)
	return slices.Compact(terms), nil
}

// queryGrams returns the pairs in text, and the characters that may be words alone.
// Two Chinese characters are taken as one word, so 北京 does not find 东北.
func queryGrams(text string) (terms []string) {
	characters := []rune(text)
	if len(characters) == 1 {
		return []string{text}
	}

	for i, r := range characters {
		if i > 0 {
			terms = append(terms, string(characters[i-1:i+1]))
		}
		chinese := len(characters) > 2 && unicode.Is(unicode.Han, r) && !strings.ContainsRune(fillerCharacters, r)
		korean := i == 0 && strings.ContainsRune(koreanParticles, characters[1])
		if chinese || korean {
			terms = append(terms, string(r))
		}
	}
	return terms
}
