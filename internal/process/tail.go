package process

import (
	"bytes"
	"strings"
	"sync"
)

const (
	// Far more is kept than shown, so that a secret is whole when it is blanked.
	keptBytesMax  = 64 << 10
	shownBytesMax = 1 << 10
)

// Tail keeps the end of what a program prints, to explain its failure with. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
	cut  bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	// Trimming only at a multiple of the limit keeps the copying linear.
	if t.kept = append(t.kept, p...); len(t.kept) > 2*keptBytesMax {
		t.kept, t.cut = bytes.Clone(t.kept[len(t.kept)-keptBytesMax:]), true
	}
	return len(p), nil
}

// LastWords returns the last kilobyte, as valid UTF-8. It has redact blank the secrets
// before it cuts, since half of one would not be recognised.
func (t *Tail) LastWords(redact func(string) string) string {
	t.mu.Lock()
	kept, cut := string(t.kept), t.cut
	t.mu.Unlock()

	text := redact(kept)
	if cut { // It may start inside a secret, so its first half is never shown.
		text = withoutCommonStart(text, redact(kept[:keptBytesMax/2]))
	}
	if text = strings.TrimSpace(text); len(text) > shownBytesMax {
		text = "…" + text[len(text)-shownBytesMax:]
	}
	return strings.ToValidUTF8(text, "")
}

func withoutCommonStart(text, other string) string {
	for text != "" && other != "" && text[0] == other[0] {
		text, other = text[1:], other[1:]
	}
	return text
}
