package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
)

// doubtBytesMax is how much of a doubtful call's arguments is kept to show.
const doubtBytesMax = 300

// Doubt is an unsafe call whose outcome is not known.
type Doubt struct {
	Tool string `json:"tool"`
	// Digest is that of the arguments, however they were spaced, ordered or escaped.
	Digest string `json:"digest,omitempty"`
	// Arguments is their start, for people and models to read.
	Arguments string `json:"arguments,omitempty"`
}

// DoubtOf identifies a call by what it does: a command is the same command however
// long it is given, and wherever it runs.
func DoubtOf(call Call) Doubt {
	canonical := []byte(call.Arguments)
	var arguments map[string]any
	decoder := json.NewDecoder(strings.NewReader(call.Arguments))
	decoder.UseNumber()
	if decoder.Decode(&arguments) == nil {
		if command, ok := arguments["command"].(string); ok && call.Name == "exec" {
			arguments = map[string]any{"command": strings.TrimSpace(command)}
		}
		canonical, _ = json.Marshal(arguments) // What was just decoded can be encoded.
	}
	sum := sha256.Sum256(canonical)
	return Doubt{Tool: call.Name, Digest: hex.EncodeToString(sum[:16]), Arguments: Clip(call.Arguments, doubtBytesMax)}
}

// Same reports whether two doubts are about one call.
func (d Doubt) Same(other Doubt) bool { return d.Tool == other.Tool && d.Digest == other.Digest }

func (d Doubt) String() string { return strings.TrimSpace(d.Tool + " " + d.Arguments) }

// Doubts is a set of them.
type Doubts []Doubt

// Has reports whether a call is in doubt.
func (ds Doubts) Has(d Doubt) bool { return slices.ContainsFunc(ds, d.Same) }

// With returns the set with more in it.
func (ds Doubts) With(more ...Doubt) Doubts {
	for _, d := range more {
		if !ds.Has(d) {
			ds = append(slices.Clip(ds), d)
		}
	}
	return ds
}
