package holdfasttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ModelReply is what a [Model] answers: text, tool calls, both, or an HTTP error.
// A reply that finishes reports 10 input tokens and 5 output tokens.
type ModelReply struct {
	Text  string // streamed a word at a time; with Status, the error's message
	Calls []ModelCall
	Cut   ModelCut

	// Midway, if set, runs once the text and calls have been streamed and before
	// the response ends. It may block, to hold a response open.
	Midway func()

	Status     int           // an HTTP error, in place of an answer
	Code       string        // with Status: such as context_length_exceeded
	RetryAfter time.Duration // with Status
}

// ModelCut is a way for a reply to end early. All of its text is sent, but only
// the first half of its last call's arguments.
type ModelCut int

// The ways in which a reply ends early.
const (
	ModelCutByLimit ModelCut = iota + 1 // the finish reason is "length"
	ModelCutByClose                     // a clean close, with no finish reason
)

type modelWireReply struct {
	ID      string            `json:"id"`
	Object  string            `json:"object"`
	Choices []modelWireChoice `json:"choices"`
	Usage   json.RawMessage   `json:"usage,omitempty"`
}

type modelWireChoice struct {
	Index   int            `json:"index"`
	Delta   modelWireDelta `json:"delta,omitzero"`
	Message modelWireDelta `json:"message,omitzero"`
	Finish  string         `json:"finish_reason,omitempty"`
}

type modelWireDelta struct {
	Role    string          `json:"role,omitempty"`
	Content string          `json:"content,omitempty"`
	Calls   []modelWireCall `json:"tool_calls,omitempty"`
}

const modelUsage = `{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}`

// writeStream ignores write errors: a client that hangs up is part of the play.
func (r ModelReply) writeStream(w http.ResponseWriter, serial int) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(usage json.RawMessage, choices ...modelWireChoice) {
		chunk, _ := json.Marshal(modelWireReply{
			ID: fmt.Sprint("chatcmpl-", serial), Object: "chat.completion.chunk",
			Choices: append([]modelWireChoice{}, choices...), Usage: usage,
		})
		_, _ = fmt.Fprintf(w, "data: %s\n\n", chunk)
		_ = http.NewResponseController(w).Flush()
	}

	for _, delta := range r.deltas(serial) {
		send(nil, modelWireChoice{Delta: delta})
	}
	if r.Midway != nil {
		r.Midway()
	}
	if r.Cut == ModelCutByClose {
		return
	}
	send(nil, modelWireChoice{Delta: modelWireDelta{Role: "assistant"}, Finish: r.finishReason()})
	send(json.RawMessage(modelUsage))
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

func (r ModelReply) writeWhole(w http.ResponseWriter, serial int) {
	message := modelWireDelta{Role: "assistant", Content: r.Text, Calls: r.wireCalls(serial)}
	body, _ := json.Marshal(modelWireReply{
		ID: fmt.Sprint("chatcmpl-", serial), Object: "chat.completion",
		Choices: []modelWireChoice{{Message: message, Finish: r.finishReason()}},
		Usage:   json.RawMessage(modelUsage),
	})
	if r.Cut == ModelCutByClose {
		body = body[:len(body)/2]
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
}

// deltas splits the text into words, and each call into its head and its arguments.
func (r ModelReply) deltas(serial int) []modelWireDelta {
	deltas := []modelWireDelta{{Role: "assistant"}}
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		if word != "" {
			deltas = append(deltas, modelWireDelta{Content: word})
		}
	}
	for _, head := range r.wireCalls(serial) {
		rest := modelWireCall{Index: head.Index}
		rest.Function.Arguments, head.Function.Arguments = head.Function.Arguments, ""
		deltas = append(deltas,
			modelWireDelta{Calls: []modelWireCall{head}},
			modelWireDelta{Calls: []modelWireCall{rest}})
	}
	return deltas
}

func (r ModelReply) wireCalls(serial int) []modelWireCall {
	var calls []modelWireCall
	for i, call := range r.Calls {
		if r.Cut != 0 && i == len(r.Calls)-1 {
			call.Arguments = call.Arguments[:len(call.Arguments)/2]
		}
		wire := modelWireCall{Index: i, Type: "function"}
		wire.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", serial, i))
		wire.Function.Name, wire.Function.Arguments = call.Name, call.Arguments
		calls = append(calls, wire)
	}
	return calls
}

func (r ModelReply) finishReason() string {
	switch {
	case r.Cut == ModelCutByLimit:
		return "length"
	case len(r.Calls) > 0:
		return "tool_calls"
	}
	return "stop"
}

func writeModelError(w http.ResponseWriter, reply ModelReply) {
	var body struct {
		Error struct {
			Message string `json:"message"`
			Code    string `json:"code,omitempty"`
		} `json:"error"`
	}
	body.Error.Message = cmp.Or(reply.Text, http.StatusText(reply.Status))
	body.Error.Code = reply.Code

	if wait := reply.RetryAfter; wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		w.Header().Set("Retry-After-Ms", strconv.FormatInt(wait.Milliseconds(), 10))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	_ = json.NewEncoder(w).Encode(body)
}
