package holdfasttest

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Model plays a Chat Completions server from a script. It answers POST requests
// to any path that ends in /chat/completions, streaming or not.
//
// Like a real provider, it refuses a conversation in which tool calls and their
// results do not pair up. The script never sees such a request.
type Model struct {
	mu       sync.Mutex
	script   func(*ModelRequest) ModelReply
	requests []*ModelRequest
	refusals []string
}

// NewModel returns a model that answers by script. Requests run the script
// concurrently, and it may block: see [ModelRequest.Gone].
func NewModel(script func(*ModelRequest) ModelReply) *Model {
	return &Model{script: script}
}

// Play sets the script for later requests.
func (m *Model) Play(script func(*ModelRequest) ModelReply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// Requests returns the requests that reached a script, oldest first.
func (m *Model) Requests() []*ModelRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Refusals returns the reason for each request that was refused as malformed or
// unpaired. A correct client causes none.
func (m *Model) Refusals() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.refusals)
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		writeModelError(w, ModelReply{Status: http.StatusNotFound, Text: "no such endpoint"})
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client hung up.
	}

	request, err := parseModelRequest(body)
	if err != nil {
		m.refuse(err.Error())
		writeModelError(w, ModelReply{Status: http.StatusBadRequest, Text: err.Error()})
		return
	}
	request.Gone = r.Context().Done()

	script, serial := m.accept(request)
	switch reply := script(request); {
	case reply.Status != 0:
		writeModelError(w, reply)
	case request.stream:
		reply.writeStream(w, serial)
	default:
		reply.writeWhole(w, serial)
	}
}

// accept records a request, and returns the script to run and the request's number.
func (m *Model) accept(request *ModelRequest) (script func(*ModelRequest) ModelReply, serial int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	return m.script, len(m.requests)
}

func (m *Model) refuse(reason string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusals = append(m.refusals, reason)
}
