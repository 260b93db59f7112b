// Package responses is the openai-responses provider: a streaming client of OpenAI's
// Responses API. Nothing is stored at the server, so each request holds the whole history.
//
// It makes one request for each call and returns only a response that arrived
// whole. Of OpenAI's SDK it links the stream decoder alone: the client would
// add 4 MiB to an idle gateway, and encode the whole history for each request.
package responses

import (
	"context"
	"io"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/models/internal/remote"
	"github.com/holdfast-gateway/holdfast/config"
)

type provider struct{ client *remote.Client }

// New returns the provider that the config calls id. A zero timeout is no limit.
func New(id string, cfg config.Provider) (agent.Provider, error) {
	client, err := remote.New(id, cfg, remote.API{Name: "Responses", Example: "https://api.openai.com/v1", Path: "/responses"})
	if err != nil {
		return nil, err
	}
	return &provider{client: client}, nil
}

// Complete implements [agent.Provider]. stream may be nil.
func (p *provider) Complete(ctx context.Context, req *agent.Request, stream func(string)) (agent.Response, error) {
	seal := p.client.Seal(req.Model)
	request, err := p.encodeRequest(ctx, req, seal)
	if err != nil {
		return agent.Response{}, err
	}

	return p.client.Post(ctx, req.Model, request, func(body io.Reader, watch *remote.Watch) (response agent.Response, err error) {
		answer := &answer{draft: remote.Draft{Stream: stream, Watch: watch}, seal: seal}
		if err = remote.ReadEvents(body, watch, ssestream.NewDecoder, answer.take); err == nil {
			response, err = answer.draft.Response(answer.ending, answer.seal)
		}
		response.Usage = answer.usage
		return response, err
	})
}

// Probe implements [agent.Prober].
func (p *provider) Probe(ctx context.Context) error { return p.client.Probe(ctx) }
