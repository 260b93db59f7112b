package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

func (r routes) pairingRoutes() {
	route(r, readers(), atHome, http.MethodGet, "/pairing", "list-pairings", "List pairing requests and paired senders", r.listPairings)
	route(r, admins(), atHome, http.MethodPost, "/pairing/requests/{code}/approve", "approve-pairing", "Let a stranger in", r.approvePairing)
	route(r, admins(), atHome, http.MethodDelete, "/pairing/requests/{code}", "deny-pairing", "Drop a request", r.denyPairing)
	route(r, admins(), atHome, http.MethodDelete, "/pairing/senders/{channel}/{sender}", "revoke-pairing", "Make a paired sender a stranger again", r.revokePairing)
}

func (r routes) listPairings(ctx context.Context, who caller, _ *struct{}) (*body[channels.Pairings], error) {
	pairings, err := r.Hosts.Pairings(ctx, who.tenant)
	return &body[channels.Pairings]{pairings}, err
}

type approvePairingInput struct {
	Code string `path:"code"`
	Role string `query:"role" enum:"owner,member,guest" doc:"By default the first sender on a channel with no owners becomes its owner, and later ones members."`
}

func (r routes) approvePairing(ctx context.Context, who caller, in *approvePairingInput) (*body[channels.Paired], error) {
	paired, err := r.Hosts.Approve(ctx, who.tenant, in.Code, config.Role(in.Role))
	return &body[channels.Paired]{paired}, err
}

type denyPairingInput struct {
	Code string `path:"code"`
}

func (r routes) denyPairing(ctx context.Context, who caller, in *denyPairingInput) (*struct{}, error) {
	return nil, r.Hosts.Deny(ctx, who.tenant, in.Code)
}

type revokePairingInput struct {
	Channel string `path:"channel"`
	Sender  string `path:"sender"`
}

func (r routes) revokePairing(ctx context.Context, who caller, in *revokePairingInput) (*struct{}, error) {
	return nil, r.Hosts.Revoke(ctx, who.tenant, in.Channel, in.Sender)
}
