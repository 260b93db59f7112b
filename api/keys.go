package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/tenants"
)

// KeyList is a tenant's API keys, oldest first.
type KeyList struct {
	Keys []tenants.Key `json:"keys"`
}

// NewKey asks for an API key.
type NewKey struct {
	Name string       `json:"name" doc:"Whose it is."`
	Role tenants.Role `json:"role" enum:"admin,reader,member,guest"`
}

// IssuedKey is a key with its token, which is shown only this once.
type IssuedKey struct {
	tenants.Key
	Token string `json:"token"`
}

func (r routes) keyRoutes() {
	route(r, admins().evenIdle(), atHome, http.MethodGet, "/keys", "list-keys", "List API keys", r.listKeys)
	route(r, admins().evenIdle(), atHome, http.MethodPost, "/keys", "add-key", "Make an API key", r.addKey)
	route(r, admins().evenIdle(), atHome, http.MethodDelete, "/keys/{id}", "revoke-key", "End an API key, and the requests that it has open", r.revokeKey)
}

func (r routes) listKeys(_ context.Context, who caller, _ *struct{}) (*body[KeyList], error) {
	return &body[KeyList]{KeyList{r.Tenants.Keys(who.tenant)}}, nil
}

func (r routes) addKey(ctx context.Context, who caller, in *body[NewKey]) (*body[IssuedKey], error) {
	key, token, err := r.Tenants.AddKey(ctx, who.tenant, in.Body.Name, in.Body.Role)
	return &body[IssuedKey]{IssuedKey{key, token}}, err
}

func (r routes) revokeKey(ctx context.Context, who caller, in *IDPath) (*struct{}, error) {
	return nil, r.Tenants.RevokeKey(ctx, who.tenant, in.ID)
}
