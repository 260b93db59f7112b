package main

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// lineEditor is a message being typed, and those before it. It does no I/O.
type lineEditor struct {
	// characters are as a reader sees them: an emoji or an accented letter is one.
	characters []string
	cursor     int

	history []string
	// recalled counts back from the newest of history, and unsent is what recalling put aside.
	recalled int
	unsent   string
}

func (e *lineEditor) empty() bool { return len(e.characters) == 0 }

func (e *lineEditor) text() string { return strings.Join(e.characters, "") }

// take returns the message, and starts another.
func (e *lineEditor) take() string {
	text := e.text()
	*e = lineEditor{history: e.history}
	if text != "" {
		e.history = append(e.history, text)
	}
	return text
}

func (e *lineEditor) press(key keyPress) {
	switch key.control {
	case keyLeft:
		e.cursor = max(e.cursor-1, 0)
	case keyRight:
		e.cursor = min(e.cursor+1, len(e.characters))
	case keyHome:
		e.cursor = 0
	case keyEnd:
		e.cursor = len(e.characters)
	case keyBackspace:
		e.erase(max(e.cursor-1, 0), e.cursor)
	case keyDelete, keyCtrlD:
		e.erase(e.cursor, min(e.cursor+1, len(e.characters)))
	case keyEraseWord:
		e.erase(e.wordStart(), e.cursor)
	case keyEraseRest:
		e.erase(e.cursor, len(e.characters))
	case keyEraseAll, keyCtrlC:
		e.erase(0, len(e.characters))
	case keyUp:
		e.recall(e.recalled + 1)
	case keyDown:
		e.recall(e.recalled - 1)
	default:
		e.insert(key.text)
	}
}

func (e *lineEditor) erase(from, to int) {
	e.characters, e.cursor = slices.Delete(e.characters, from, to), from
}

func (e *lineEditor) insert(text string) {
	// The text may go on the character before it, as an accent does.
	from := max(e.cursor-1, 0)
	text = strings.Join(e.characters[from:e.cursor], "") + text

	var added []string
	for state := -1; text != ""; {
		var character string
		character, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		added = append(added, character)
	}
	e.characters, e.cursor = slices.Replace(e.characters, from, e.cursor, added...), from+len(added)
}

func (e *lineEditor) wordStart() int {
	blank := func(i int) bool { return strings.ContainsFunc(e.characters[i], unicode.IsSpace) }
	start := e.cursor
	for start > 0 && blank(start-1) {
		start--
	}
	for start > 0 && !blank(start-1) {
		start--
	}
	return start
}

func (e *lineEditor) recall(back int) {
	if back < 0 || back > len(e.history) {
		return
	}
	if e.recalled == 0 {
		e.unsent = e.text()
	}
	text := e.unsent
	if back > 0 {
		text = e.history[len(e.history)-back]
	}
	e.recalled = back
	e.erase(0, len(e.characters))
	e.insert(text)
}

// window returns as much of the line around the cursor as fits a width, and the
// cursor's column in it.
func (e *lineEditor) window(columns int) (text string, cursor int) {
	visible := strings.NewReplacer("\n", "↵", "\t", " ")

	for i := e.cursor - 1; i >= 0; i-- {
		character := visible.Replace(e.characters[i])
		width := uniseg.StringWidth(character)
		if cursor+width > columns {
			break
		}
		text, cursor = character+text, cursor+width
	}
	rest := e.characters[e.cursor:min(e.cursor+max(columns, 0), len(e.characters))]
	return text + fitting(visible.Replace(strings.Join(rest, "")), columns-cursor), cursor
}
