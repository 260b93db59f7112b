package tools

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
)

const (
	notesBytesMax = 320 // of the notes that go with an output
	roomBytesMin  = 1 << 10
)

// pageBytes is how much of an output fits in a call's room, beside its notes.
func pageBytes(scope agent.Scope) int {
	return max(cmp.Or(scope.Room, agent.ToolOutputBytesMax), roomBytesMin) - notesBytesMax
}

// pageItems is how many lines or entries a page holds. For a script only its room counts.
func pageItems(scope agent.Scope, usual int) int {
	if scope.Script {
		return math.MaxInt
	}
	return usual
}

// partial returns a page that is not all there is. A script could take it for all, so it gets an error.
func partial(scope agent.Scope, page, note string) (string, error) {
	if scope.Script {
		return "", errors.New("it is more than the 4 MiB that a script gets at once; ask for less, or use a command")
	}
	return withNote(page, note), nil
}

// remark adds a note that only a model needs.
func remark(scope agent.Scope, output, note string) string {
	if scope.Script {
		return output
	}
	return withNote(output, note)
}

// withNote puts a note from the tool on a line of its own after text.
func withNote(text, note string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "[" + note + "]"
}
