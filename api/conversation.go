package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors/session"
)

// conversationRoutes serve a client that shows a session as it goes.
func (r routes) conversationRoutes() {
	route(r, followers(), anywhere, http.MethodGet, "/sessions/{session}/overview", "get-overview", "Describe a session, with its waiting approvals and its subagents", r.getOverview)
	route(r, followers(), anywhere, http.MethodGet, "/sessions/{session}/entries/{entry}/blobs/{blob}", "read-blob", "Download a file or a picture of an entry", r.readBlob)
	route(r, chatters(), anywhere, http.MethodGet, "/receipts/{key}", "get-receipt", "Find the turn of a message that the caller sent in the last 24 hours", r.getReceipt)
}

func (r routes) getOverview(ctx context.Context, who caller, in *SessionPath) (*body[session.Overview], error) {
	name, err := who.nameOf(*in)
	if err != nil {
		return nil, err
	}
	overview, err := r.Sessions.Overview(ctx, who.tenant, name)
	return &body[session.Overview]{overview}, err
}

type receiptInput struct {
	Key string `path:"key" doc:"The message's Idempotency-Key."`
}

func (r routes) getReceipt(ctx context.Context, who caller, in *receiptInput) (*body[Turn], error) {
	retry, err := keyedRetry(who, in.Key, "", nil)
	if err != nil {
		return nil, err
	}
	pending, err := r.Sessions.Receipt(ctx, who.tenant, retry.Key)
	if err != nil {
		return nil, err
	}
	defer pending.Close()
	return &body[Turn]{Turn{Session: pending.Session, Result: pending.Result}}, nil
}
