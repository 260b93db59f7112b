package outside

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

const (
	// startPatience allows for a first `npx`.
	startPatience   = 3 * time.Minute
	excerptBytesMax = 1 << 10
	idBytesMax      = 1 << 10
	codeSignIn      = -32000
)

// start is [run.open], within a time limit.
func (r *run) start() (_ acp.SessionId, kept bool, _ error) {
	late := time.AfterFunc(startPatience, func() {
		r.abort(fmt.Errorf("it was not ready within %s; the operator can check that acp.%s.command starts it in its ACP mode, and that it is signed in", startPatience, r.task.ID))
	})
	defer late.Stop()
	return r.open(r.life)
}

// prompt gives the agent its task, and returns why it has stopped.
func (r *run) prompt(session acp.SessionId, kept bool) (acp.StopReason, error) {
	ctx, conversation := r.life, ""
	if kept {
		conversation = string(session)
	}
	if err := r.watch.begin(ctx, conversation); err != nil {
		return "", err
	}
	response, err := request[acp.PromptResponse](ctx, r, acp.AgentMethodSessionPrompt,
		acp.PromptRequest{SessionId: session, Prompt: []acp.ContentBlock{acp.TextBlock(r.task.Prompt)}})
	return response.StopReason, err
}

// open returns the session to prompt, and whether the agent can take it up in another process.
func (r *run) open(ctx context.Context) (_ acp.SessionId, kept bool, _ error) {
	hello, err := request[acp.InitializeResponse](ctx, r, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil {
		return "", false, err
	}
	if hello.ProtocolVersion != acp.ProtocolVersionNumber {
		return "", false, fmt.Errorf("it speaks version %d of the protocol, and the gateway version %d", hello.ProtocolVersion, acp.ProtocolVersionNumber)
	}

	resumes, loads := hello.AgentCapabilities.SessionCapabilities.Resume != nil, hello.AgentCapabilities.LoadSession
	session, cwd := acp.SessionId(r.task.Conversation), r.task.Scope.Workspace
	switch {
	case session == "":
		var fresh acp.NewSessionResponse
		fresh, err = request[acp.NewSessionResponse](ctx, r, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: cwd, McpServers: []acp.McpServer{}})
		session = fresh.SessionId
	case resumes:
		_, err = request[acp.ResumeSessionResponse](ctx, r, acp.AgentMethodSessionResume, acp.ResumeSessionRequest{SessionId: session, Cwd: cwd})
	case loads:
		_, err = request[acp.LoadSessionResponse](ctx, r, acp.AgentMethodSessionLoad, acp.LoadSessionRequest{SessionId: session, Cwd: cwd, McpServers: []acp.McpServer{}})
	default:
		err = errors.New("it can no longer continue a conversation; spawn it anew, with the whole task")
	}
	return session, (resumes || loads) && len(session) <= idBytesMax, err
}

// request calls one of the agent's methods, and words its failure.
func request[T any](ctx context.Context, r *run, method string, params any) (T, error) {
	response, err := acp.SendRequest[T](r.conn, ctx, method, params)
	refusal, refused := errors.AsType[*acp.RequestError](err)
	switch {
	case !refused:
		return response, err
	case ctx.Err() != nil:
		return response, context.Cause(ctx)
	case refusal.Code == codeSignIn:
		return response, fmt.Errorf("it is not signed in (%s); the operator can give it a key under acp.%s.secrets",
			r.excerpt(refusal.Message), r.task.ID)
	}
	return response, fmt.Errorf("it answered %s with an error: %s %s", method, r.excerpt(refusal.Message), r.excerpt(string(plainjson.Respell(refusal.Data))))
}

func (r *run) excerpt(text string) string {
	return agent.Clip(r.watch.host.Redact(text), excerptBytesMax)
}

// handle answers the agent's requests. The handshake has offered it no files and no terminal.
func (r *run) handle(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var asked acp.RequestPermissionRequest
	if err := json.Unmarshal(params, &asked); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}

	// The agent cannot take the question back: a person may be reading it.
	allowed, err := r.watch.permit(r.life, asked.ToolCall)
	if err != nil {
		r.abort(err)
	}
	return acp.RequestPermissionResponse{Outcome: choose(asked.Options, allowed)}, nil
}

// choose never takes an option that the agent would remember, since a decision is for one call.
func choose(options []acp.PermissionOption, allowed bool) acp.RequestPermissionOutcome {
	wanted := acp.PermissionOptionKindRejectOnce
	if allowed {
		wanted = acp.PermissionOptionKindAllowOnce
	}
	i := slices.IndexFunc(options, func(o acp.PermissionOption) bool { return o.Kind == wanted })
	if i < 0 {
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	return acp.NewRequestPermissionOutcomeSelected(options[i].OptionId)
}
