// Package acp lets an editor talk to a gateway, as an agent of the Agent Client Protocol.
//
// The bridge is a client of the gateway's public API, and stores nothing. An editor's session
// is an API session, and what the editor is shown follows from that session's transcript.
// A prompt is sent under one key however often, so it runs once. If a crash interrupts it,
// the gateway ends it, and the editor's user decides what follows.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/holdfast-gateway/holdfast/api/client"
)

// The protocol's codes for errors.
const (
	codeNotJSON    = -32700
	codeNotRequest = -32600
	codeInvalid    = -32602
	codeInternal   = -32603
	codeNotFound   = -32002
)

// lastAnswerPatience lets a request be answered that came just before the input's end, as one from a pipe does.
const lastAnswerPatience = 50 * time.Millisecond

// Gateway is where an editor's sessions are kept.
type Gateway struct {
	*client.Client
	// Agent answers in new sessions. Empty means the gateway's default.
	Agent string
	// Workspace is where that agent works, if the caller may know.
	Workspace string
	// Confined says that the caller's key sees only sessions of its own, whose names the gateway makes.
	Confined bool
}

// Setup is what a bridge works with.
type Setup struct {
	// Connect is called for each session and each list, so a gateway may start after the editor has.
	Connect func(context.Context) (Gateway, error)
	Version string
	// Log gets the protocol's own complaints.
	Log io.Writer
}

// Serve speaks the protocol until the editor closes in, or ctx ends. Turns that are running then go on.
func Serve(ctx context.Context, in io.Reader, out io.Writer, setup Setup) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	b := &bridge{Setup: setup, life: ctx, open: map[sdk.SessionId]*conversation{}}
	lines, feed := io.Pipe()
	defer lines.Close()
	output := &lockedWriter{to: out}
	b.editor = sdk.NewAgentSideConnection(b, output, lines)
	b.editor.SetLogger(slog.New(slog.NewTextHandler(setup.Log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	go func() { _ = feed.CloseWithError(screen(in, feed, output)) }()

	select {
	case <-b.editor.Done():
		time.Sleep(lastAnswerPatience)
	case <-ctx.Done():
	}
}

// bridge is the agent that an editor sees.
type bridge struct {
	unsupported
	Setup
	life   context.Context
	editor *sdk.AgentSideConnection

	mu   sync.Mutex
	open map[sdk.SessionId]*conversation
}

func (b *bridge) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "holdfast", Title: new("Holdfast"), Version: b.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:         true,
			PromptCapabilities:  sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{List: &sdk.SessionListCapabilities{}, Close: &sdk.SessionCloseCapabilities{}},
		},
	}, nil
}

func (b *bridge) Prompt(ctx context.Context, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	c, err := b.find(request.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	message, err := messageOf(request.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, sdk.NewRequestError(codeInvalid, err.Error(), nil)
	}
	stop, err := c.prompt(ctx, message)
	return sdk.PromptResponse{StopReason: stop}, refusal(err)
}

// Cancel stops work that no prompt waits for. One that waits hears of it through its context.
func (b *bridge) Cancel(_ context.Context, request sdk.CancelNotification) error {
	c, err := b.find(request.SessionId)
	if err == nil {
		c.stopUnprompted()
	}
	return err
}

func (b *bridge) find(id sdk.SessionId) (*conversation, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c := b.open[id]; c != nil {
		return c, nil
	}
	return nil, sdk.NewRequestError(codeNotFound, "that session is not open; load it, or start a new one", nil)
}

// refusal puts an error's words where editors show them.
func refusal(err error) error {
	switch _, worded := errors.AsType[*sdk.RequestError](err); {
	case err == nil, worded, errors.Is(err, context.Canceled):
		return err
	case client.NotFound(err):
		return sdk.NewRequestError(codeNotFound, err.Error(), nil)
	case invalid(err):
		return sdk.NewRequestError(codeInvalid, err.Error(), nil)
	}
	return sdk.NewRequestError(codeInternal, err.Error(), nil)
}

func invalid(err error) bool {
	refused, ok := errors.AsType[*client.Error](err)
	return ok && (refused.Status == http.StatusBadRequest || refused.Status == http.StatusUnprocessableEntity)
}
