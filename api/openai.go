package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const headerSessionKey = "X-Session-Key"

// serveOpenAI returns an error only if it has written nothing.
func (s *server) serveOpenAI(ctx context.Context, w http.ResponseWriter, r *http.Request, who caller, body []byte) error {
	err := chatters().check(who)
	switch id, isModel := strings.CutPrefix(r.URL.Path, "/v1/models/"); {
	case err != nil:
	case r.URL.Path == "/v1/chat/completions":
		if err = allow(w, r, http.MethodPost); err == nil {
			err = s.complete(ctx, w, r, who, body)
		}
	case r.URL.Path == "/v1/models":
		if err = allow(w, r, http.MethodGet); err == nil {
			s.listModels(w, who)
		}
	case isModel:
		if id, err = who.agentNamed(id); err == nil {
			err = allow(w, r, http.MethodGet)
		}
		if err == nil {
			writeJSON(w, http.StatusOK, s.modelOf(id))
		}
	default:
		err = &problem{status: http.StatusNotFound, code: "unknown_url", message: "no such route; this gateway serves /v1/chat/completions and /v1/models"}
	}
	return err
}

func allow(w http.ResponseWriter, r *http.Request, method string) error {
	if r.Method == method {
		return nil
	}
	w.Header().Set("Allow", method)
	return &problem{status: http.StatusMethodNotAllowed, code: "method_not_allowed", message: "this route takes only " + method}
}

// model is an agent, as an OpenAI client sees it.
type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

type modelList struct {
	Object string  `json:"object"`
	Data   []model `json:"data"`
}

func (s *server) modelOf(id string) model {
	return model{ID: id, Object: "model", Created: max(0, s.Guardian.Status().Started.Unix()), OwnedBy: "holdfast"}
}

func (s *server) listModels(w http.ResponseWriter, who caller) {
	list := modelList{Object: "list"}
	for _, id := range who.agentIDs() {
		list.Data = append(list.Data, s.modelOf(id))
	}
	writeJSON(w, http.StatusOK, list)
}

func (c caller) agentNamed(name string) (string, error) {
	id := strings.ToLower(name)
	if _, ok := c.Config.Agents[id]; !ok {
		return "", &problem{
			status: http.StatusNotFound, code: "model_not_found", param: "model",
			message: fmt.Sprintf("`model` names an agent here, and there is none called %q; use one of: %s", agent.Clip(name, 100), strings.Join(c.agentIDs(), ", ")),
		}
	}
	return id, nil
}

// complete serves a chat completion. It returns an error only if it has written nothing.
func (s *server) complete(ctx context.Context, w http.ResponseWriter, r *http.Request, who caller, body []byte) error {
	request, err := parseCompletion(body)
	if err != nil {
		return err
	}
	submission, err := s.submissionOf(ctx, who, r.Header.Get(headerSessionKey), request)
	if err != nil {
		return err
	}
	if submission.Retry, err = completionRetry(who, r.Header, body); err != nil {
		return err
	}

	defer s.outlast(s.Runtime.ShardOf(persistence.Address{Tenant: who.tenant, Kind: session.KindName, Name: string(submission.Session)}))()
	pending, err := s.Sessions.Submit(ctx, submission)
	if err != nil {
		return err
	}
	defer pending.Close()
	w.Header().Set("X-Holdfast-Session", string(pending.Session))

	head := completion{ID: "chatcmpl-" + pending.Result.Turn, Created: submission.Input.Time.Unix(), Model: request.Model}
	if request.Stream {
		return s.streamCompletion(ctx, w, pending, head, request.StreamOptions.IncludeUsage)
	}
	if err := pending.Wait(ctx, nil); err != nil {
		return s.stored(ctx, pending, err)
	}
	if err := turnProblem(pending.Result); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, head.whole(pending.Result))
	return nil
}

// stored explains a wait that was cut short, for a request that is on disk and will run.
func (s *server) stored(ctx context.Context, pending *session.Pending, err error) error {
	p := *s.classify(ctx, err)
	if p.status == http.StatusUnauthorized || p.status == http.StatusForbidden {
		return &p
	}
	p.again = false
	p.message = fmt.Sprintf("the gateway cannot answer just now, but the request is stored, as turn %s of session %s, and will run. "+
		"A retry joins it if it has the same Idempotency-Key or comes from an official SDK; any other would run it again",
		pending.Result.Turn, pending.Session)
	return &p
}

// submissionOf picks the session for a request, and what of the request is new to it.
func (s *server) submissionOf(ctx context.Context, who caller, key string, request *completionRequest) (session.Submission, error) {
	input := s.newInput(who.origin(""))
	input.Origin.Unattended, input.Options = true, request.options()
	submission := session.Submission{Tenant: who.tenant, Drafts: request.Stream, Entrance: entranceOf(ctx)}

	agentID, err := who.agentNamed(request.Model)
	if err != nil {
		return submission, err
	}
	talk := request.conversation()
	if key == "" && len(talk.earlier) == 0 {
		key = request.User
	}
	if input.Parts, err = s.partsOf(ctx, who, talk.latest); err != nil {
		return submission, err
	}
	input.Instructions = talk.instructions

	if key != "" {
		input.Origin.Name = apiSenderName
		submission.Session, err = who.sessionNamed(agentID, key)
		submission.Input = withCommand(input)
		return submission, err
	}
	for _, message := range talk.earlier {
		parts, err := s.partsOf(ctx, who, message.Content)
		if err != nil {
			return submission, err
		}
		input.Earlier = append(input.Earlier, agent.Entry{Speaker: agent.Speaker(message.Role), Parts: parts})
	}
	submission.Session, submission.Input = session.OnceName(agentID, input.Turn), input
	return submission, nil
}

// apiSenderName is how the model sees whoever writes to a stored session over HTTP.
const apiSenderName = "user"

// withCommand makes an input a command if its text is one, as in a chat.
func withCommand(input session.Input) session.Input {
	if len(input.Parts) == 1 && input.Parts[0].Image == nil {
		var text string
		input.Command, text = session.ParseCommand(input.Parts[0].Text)
		input.Parts = agent.Text(text)
	}
	return input
}

// partsOf stores a message's images, which are synced before the commit that names them.
func (s *server) partsOf(ctx context.Context, who caller, content content) ([]agent.Part, error) {
	parts := make([]agent.Part, len(content))
	for i, part := range content {
		parts[i] = part.Part
		if part.image == nil {
			continue
		}
		account := s.Quotas.Of(who.tenant)
		defer account.Review() // Last, or a measure could find an image that is then counted as well.
		err := account.CheckStorage()
		if err == nil {
			parts[i].Image.Blob, err = s.Runtime.Store.PutBlob(ctx, who.tenant, part.image)
		}
		if err != nil {
			return nil, err
		}
		account.Stored(int64(len(part.image)))
	}
	return parts, nil
}

// turnProblem returns the error for a turn that ended without an answer, or nil.
func turnProblem(result session.Result) error {
	p := &problem{status: http.StatusConflict, code: "turn_" + string(result.Status), message: result.Text}
	switch {
	case result.Status == agent.TurnAnswered:
		return nil
	case result.Status == agent.TurnFailed && result.Withdrawn:
		p.status = http.StatusBadRequest
	case result.Status == agent.TurnFailed:
		p.status = http.StatusBadGateway
	}
	return p
}
