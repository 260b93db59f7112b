// Package plainjson reads JSON, and writes it with no escapes but those that it needs. People and models
// can then read it in any script, and a secret in it has one spelling.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Encode returns one line, with the keys of maps in order. The value must be one that JSON can hold.
func Encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Such a value always encodes.
	return bytes.TrimSpace(out.Bytes())
}

// Respell returns the value that text starts with as [Encode] writes it, or nil if there is none.
// A number keeps its digits.
func Respell(text []byte) json.RawMessage {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	return Encode(value)
}
