// Package openai is the openai-chat provider: a streaming client of the Chat
// Completions protocol, in the dialects of the servers that speak it.
//
// It makes one request for each call and returns only a response that arrived
// whole. Retries are the caller's to decide.
package openai

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/models/internal/remote"
	"github.com/holdfast-gateway/holdfast/config"
)

type provider struct {
	tools   atomic.Pointer[toolList]
	client  *remote.Client
	dialect dialect
}

// New returns the provider that the config calls id. A zero timeout is no limit.
func New(id string, cfg config.Provider) (agent.Provider, error) {
	client, err := remote.New(id, cfg, remote.API{
		Name: "Chat Completions", Example: "https://api.openai.com/v1", Path: "/chat/completions",
	})
	if err != nil {
		return nil, err
	}
	return &provider{client: client, dialect: dialectOf(client)}, nil
}

// Complete implements [agent.Provider]. stream may be nil.
func (p *provider) Complete(ctx context.Context, req *agent.Request, stream func(string)) (agent.Response, error) {
	request, err := p.encodeRequest(ctx, req)
	if err != nil {
		return agent.Response{}, err
	}

	return p.client.Post(ctx, req.Model, request, func(body io.Reader, watch *remote.Watch) (response agent.Response, err error) {
		answer := &answer{stream: stream}
		if err = readAnswer(body, answer, watch); err != nil {
			err = watch.Blame(err)
		} else {
			response, err = answer.response(p.client.ID)
		}

		response.Usage = answer.usage
		if p.dialect != dialectOpenRouter {
			response.Usage.Cost = 0 // Nothing says what currency another server counts in.
		}
		return response, err
	})
}

// Probe implements [agent.Prober].
func (p *provider) Probe(ctx context.Context) error { return p.client.Probe(ctx) }
