package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Message is what a caller sends to a session.
type Message struct {
	Text        string   `json:"text" required:"false" doc:"A message for the agent, or a command such as /stop."`
	Attachments []Upload `json:"attachments,omitempty" maxItems:"10"`
	TakesFiles  bool     `json:"takes_files,omitempty" doc:"The caller reads the transcript, so the agent may send it files there."`
	NoResume    bool     `json:"no_resume,omitempty" doc:"If a crash cuts a step of its turn short, end the turn as interrupted."`
}

// Turn is where the work on one message stands.
type Turn struct {
	Session session.Name `json:"session"`
	session.Result
}

// Patience is the parameter of the routes that can wait for a turn.
type Patience struct {
	Wait int `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds to wait for the turn to end."`
}

type turnOutput struct {
	Status int // 200 once the turn has ended, and 202 until then
	Body   Turn
}

func (r routes) turnRoutes() {
	route(r, chatters(), anywhere, http.MethodPost, "/sessions/{session}/messages", "send-message", "Send a message: 202 once it is on disk, 200 if its turn has ended", r.sendMessage)
	route(r, followers(), anywhere, http.MethodGet, "/sessions/{session}/turns/{turn}", "get-turn", "Get or wait for a turn: 202 while it is pending", r.getTurn)
}

type sendInput struct {
	SessionPath
	Patience
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat within 24 hours joins the first request's turn."`
	Body           Message
}

func (r routes) sendMessage(ctx context.Context, who caller, in *sendInput) (*turnOutput, error) {
	name, err := who.nameOf(in.SessionPath)
	if err != nil {
		return nil, err
	}
	blank := strings.TrimSpace(in.Body.Text) == ""
	if blank && len(in.Body.Attachments) == 0 {
		return nil, invalid("text", "`text` is blank; send a message or a command")
	}
	if err := r.checkWritable(ctx, who, name); err != nil {
		return nil, err
	}

	input := r.newInput(who.origin(apiSenderName))
	if input.Origin.TakesFiles = in.Body.TakesFiles; !blank {
		input.Parts = agent.Text(in.Body.Text)
	}
	input.Origin.NoResume = in.Body.NoResume
	submission := session.Submission{Tenant: who.tenant, Session: name, Input: withCommand(input), Entrance: entranceOf(ctx)}
	if in.IdempotencyKey != "" {
		if submission.Retry, err = keyedRetry(who, in.IdempotencyKey, string(name), in.Body.content()); err != nil {
			return nil, err
		}
	}
	if err := attach(&submission, in.Body.Attachments); err != nil {
		return nil, err
	}
	pending, err := r.Sessions.Submit(ctx, submission)
	if err != nil {
		return nil, err
	}
	defer pending.Close()

	turn, err := await(ctx, pending, in.Patience)
	if errors.Is(err, context.Canceled) || errors.Is(err, persistence.ErrUnavailable) {
		err = nil // The message is stored, and the caller must hear so, or it would send it again.
	}
	return turn, err
}

// checkWritable lets a caller create API sessions of the agents that exist, and
// write to any other session only if it is there, so that a typing slip makes none.
func (r routes) checkWritable(ctx context.Context, who caller, name session.Name) error {
	if _, known := who.Config.Agents[name.Agent()]; known && name.Channel() == session.ChannelAPI {
		return nil
	}
	_, err := r.Sessions.Get(ctx, who.tenant, name)
	if errors.Is(err, session.ErrNoSession) {
		return fmt.Errorf("%w; a new session is named AGENT:%s:KEY, where AGENT is one of: %s", err, session.ChannelAPI, strings.Join(who.agentIDs(), ", "))
	}
	return err
}

type getTurnInput struct {
	SessionPath
	Patience
	Turn string `path:"turn" maxLength:"100"`
}

func (r routes) getTurn(ctx context.Context, who caller, in *getTurnInput) (*turnOutput, error) {
	name, err := who.nameOf(in.SessionPath)
	if err != nil {
		return nil, err
	}
	pending, err := r.Sessions.Find(ctx, who.tenant, name, in.Turn, false)
	if err != nil {
		return nil, err
	}
	defer pending.Close()
	if in.Wait > 0 && pending.Result.Status == agent.TurnPending && r.stopping(ctx) {
		return nil, actors.ErrStopped
	}
	return await(ctx, pending, in.Patience)
}

// await returns where a turn stands once it has ended or the caller's patience has.
func await(ctx context.Context, pending *session.Pending, patience Patience) (*turnOutput, error) {
	var err error
	if patience.Wait > 0 {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(patience.Wait)*time.Second)
		defer cancel()
		if err = pending.Wait(ctx, nil); errors.Is(err, context.DeadlineExceeded) {
			err = nil
		}
	}
	output := &turnOutput{Status: http.StatusOK, Body: Turn{Session: pending.Session, Result: pending.Result}}
	if pending.Result.Status == agent.TurnPending {
		output.Status = http.StatusAccepted
	}
	return output, err
}
