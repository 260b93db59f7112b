package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const answerBytesMax = 8 << 20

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
