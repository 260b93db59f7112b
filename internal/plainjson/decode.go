package plainjson

import (
	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

var inOnePass = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Decode reads what encoding/json has written, in one pass where that takes two. After an error, into is of no use.
func Decode[T any](text []byte, into *T) error { return json.Unmarshal(text, into, inOnePass) }
