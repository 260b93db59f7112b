package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Provider runs models. It is safe for concurrent use.
type Provider interface {
	// Complete makes one request, with no retry, and returns only a response that
	// arrived whole. It passes the answer's text to stream as it comes. Its error
	// is ctx's, or a [*ModelError].
	Complete(ctx context.Context, req *Request, stream func(text string)) (Response, error)
}

// Request is what a model is asked.
type Request struct {
	Model    string // the provider's name for it
	System   string
	Tools    []ToolSpec
	Messages []*Message
	Options  Options

	// Blob reads a stored image.
	Blob func(context.Context, persistence.BlobID) ([]byte, error)
}

// Message is an entry as a model reads it. Its speaker is [User], [Assistant] or
// [ToolResult], and its parts hold all that the model is to see.
type Message struct {
	Entry

	// Wire is the provider's encoding of the entry. A message lives as long as
	// its session is in memory, so a provider encodes it once and keeps it here.
	Wire Wire
}

// Wire is an encoded message, with the id of the provider that it is for.
type Wire struct {
	Provider string
	Bytes    []byte
}

// Options are an API caller's wishes for sampling. Unset ones are not sent.
type Options struct {
	Temperature    *float64        `json:"temperature,omitempty"`
	TopP           *float64        `json:"top_p,omitempty"`
	Seed           *int64          `json:"seed,omitempty"`
	MaxTokens      int             `json:"max_tokens,omitempty"`
	Stop           []string        `json:"stop,omitempty"`
	ResponseFormat json.RawMessage `json:"response_format,omitempty"`
}

// Response is a model's complete answer to one request.
type Response struct {
	Text      string
	Calls     []Call
	Opaque    *Opaque
	Usage     Usage
	Truncated bool // Text stops at the output limit; there are no Calls
}

// Failure is the kind of a [ModelError]. It decides what happens next.
type Failure string

// The ways in which a model request fails.
const (
	// Transient may pass by itself: overload, a rate limit, no connection.
	Transient Failure = "transient"
	// Cut is a response that ended early: the stream broke or closed with no
	// finish reason, or the output limit fell inside a tool call.
	Cut Failure = "cut"
	// Stalled is a response that made no progress within its time limit.
	Stalled Failure = "stalled"
	// Overflow is a request too long for the model's context window.
	Overflow Failure = "overflow"
	// Rejected is a request that the provider refuses for what is in it.
	Rejected Failure = "rejected"
	// Unusable needs the operator: a bad key, no credit, no such model, wrong URL.
	Unusable Failure = "unusable"
)

// ModelError is a failed model request.
type ModelError struct {
	Failure    Failure
	Reason     string        // for people: the cause and, where there is one, the remedy
	RetryAfter time.Duration // the least wait that the provider asked for
}

func (e *ModelError) Error() string { return e.Reason }
