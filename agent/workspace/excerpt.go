package workspace

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/holdfast-gateway/holdfast/internal/runes"
)

const cutNotice = "\n[Cut here for length. The file has more.]\n"

// excerpt is a text, or its two ends. The end is kept because that is where notes grow.
type excerpt struct {
	head, tail string
	cut        bool
}

func (e excerpt) characters() int {
	return utf8.RuneCountInString(e.head) + utf8.RuneCountInString(e.tail)
}

// shortened counts in characters, so that every script gets as much said.
func (e excerpt) shortened(characters int) excerpt {
	if e.characters() <= characters {
		return e
	}
	if !e.cut {
		e.tail = e.head
	}
	tail := e.tail[offsetOf(e.tail, utf8.RuneCountInString(e.tail)-characters/4):]
	head := e.head[:offsetOf(e.head, characters-utf8.RuneCountInString(tail))]
	return excerpt{head: strings.Clone(head), tail: strings.Clone(tail), cut: true} // The rest need not stay in memory.
}

func (e excerpt) bytes() int {
	if e.cut {
		return len(e.head) + len(cutNotice) + len(e.tail)
	}
	return len(e.head)
}

// within returns at most room bytes, or the notice alone.
func (e excerpt) within(room int) string {
	if !e.cut {
		if len(e.head) <= room {
			return e.head
		}
		e.tail = e.head
	}
	room = max(room-len(cutNotice), 0)
	tail := runes.Suffix(e.tail, max(room/4, room-len(e.head)))
	return runes.Prefix(e.head, room-len(tail)) + cutNotice + tail
}

// offsetOf returns where a text's first n characters end.
func offsetOf(text string, n int) int {
	for offset := range text {
		if n--; n < 0 {
			return offset
		}
	}
	return len(text)
}

// fairShare returns the highest cap under which all the wants fit in room. Small ones
// are so met in full, and one large one cannot push out the others.
func fairShare(wants []int, room int) int {
	wants = slices.Sorted(slices.Values(wants))
	left := max(room, 0)
	for i, want := range wants {
		if share := left / (len(wants) - i); want > share {
			return share
		}
		left -= want
	}
	return max(room, 0)
}
