package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	answerBytesMax = 8 << 20
	stderrBytesMax = 64 << 10 // kept, so that secrets are whole when they are blanked
	tailBytesMax   = 1 << 10  // shown
	// secretBytesMin keeps stand-ins for a key, such as "none", from being blanked.
	secretBytesMin = 8
)

// decode leaves answer as it is if the output is empty. Its errors do not quote
// the output, which may be a user's message.
func decode[Answer any](output []byte, answer *Answer) error {
	output = bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\ufeff")))
	if len(output) == 0 {
		return nil
	}
	if !utf8.Valid(output) {
		return errors.New("the answer is not UTF-8")
	}

	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(answer)

	switch mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case isMistyped && mistyped.Field != "":
		return fmt.Errorf("the answer's %q is a %s, and must be a %s", mistyped.Field, mistyped.Value, mistyped.Type)
	case isMistyped:
		return errors.New("the answer is not a JSON object")
	case err != nil:
		return fmt.Errorf("the answer is not the expected JSON: %s", strings.TrimPrefix(err.Error(), "json: "))
	case decoder.InputOffset() < int64(len(output)):
		return errors.New("the answer goes on after its JSON object")
	}
	return nil
}

// capped keeps an answer, and stops the command once that is too long.
type capped struct {
	data       []byte
	overflowed bool
	stop       func()
}

func (c *capped) Write(p []byte) (int, error) {
	if len(c.data)+len(p) > answerBytesMax {
		c.overflowed = true
		c.stop()
	} else {
		c.data = append(c.data, p...)
	}
	return len(p), nil
}

// ending keeps the end of what is written to it.
type ending struct {
	data []byte
	cut  bool
}

func (e *ending) Write(p []byte) (int, error) {
	e.data = append(e.data, p...)
	if len(e.data) > 2*stderrBytesMax {
		e.data, e.cut = append(e.data[:0], e.data[len(e.data)-stderrBytesMax:]...), true
	}
	return len(p), nil
}

// blanker takes secrets out of text.
type blanker struct {
	replacer *strings.Replacer
	longest  int
}

func newBlanker(secrets []string) blanker {
	var pairs []string
	longest := 0
	for _, secret := range secrets {
		if len(secret) >= secretBytesMin {
			pairs, longest = append(pairs, secret, "[secret]"), max(longest, len(secret))
		}
	}
	return blanker{strings.NewReplacer(pairs...), longest}
}

func (b blanker) blank(text string) string { return b.replacer.Replace(text) }

// tail blanks before it cuts, since half a secret would not be recognised.
func (b blanker) tail(text string) string {
	text = strings.TrimSpace(b.blank(text))
	if len(text) > tailBytesMax {
		text = "…" + text[len(text)-tailBytesMax:]
	}
	return strings.ToValidUTF8(text, "")
}

func (b blanker) lastWords(stderr ending) string {
	text := string(stderr.data)
	if stderr.cut {
		text = b.blank(text)
		text = text[min(b.longest, len(text)):] // It may start inside a secret.
	}
	return b.tail(text)
}
