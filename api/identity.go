package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Identity is who a caller is, and whom it can talk to.
type Identity struct {
	Role   string             `json:"role" enum:"operator,admin,reader,member,guest"`
	Tenant persistence.Tenant `json:"tenant"`
	Name   string             `json:"name,omitempty" doc:"The key's."`
	// SessionPrefix is added to a key that lacks it.
	SessionPrefix string `json:"session_prefix,omitempty" doc:"Starts the key of each session that a member or a guest has."`

	DefaultAgent string       `json:"default_agent,omitempty"`
	Agents       []AgentOffer `json:"agents" doc:"None while the tenant is not running."`

	Version string `json:"version"`
	Build   string `json:"build" doc:"Changes with the version, and with the Control UI's files."`
}

// AgentOffer is an agent that a caller can talk to.
type AgentOffer struct {
	ID    string `json:"id"`
	Model string `json:"model,omitempty" doc:"Members and guests are not told."`
	Ready bool   `json:"ready" doc:"False while it has no model."`
}

func (r routes) identityRoutes() {
	route(r, followers().evenIdle(), anywhere, http.MethodGet, "/me", "get-identity", "Describe the caller, and the gateway's build", r.getIdentity)
}

func (r routes) getIdentity(_ context.Context, who caller, _ *struct{}) (*body[Identity], error) {
	identity := Identity{
		Role: "operator", Tenant: who.tenant, SessionPrefix: who.keyPrefix(),
		Agents: []AgentOffer{}, Version: r.Version, Build: r.site.Build(),
	}
	if who.key != nil {
		identity.Role, identity.Name = string(who.key.Role), who.key.Name
	}
	if who.Current != nil {
		identity.DefaultAgent, identity.Agents = who.Config.DefaultAgent(), who.offers()
	}
	return &body[Identity]{identity}, nil
}

func (c caller) offers() []AgentOffer {
	offers := []AgentOffer{}
	for _, id := range c.agentIDs() {
		model := c.Config.Agents[id].Model
		offer := AgentOffer{ID: id, Ready: model != ""}
		if !c.confined() {
			offer.Model = model
		}
		offers = append(offers, offer)
	}
	return offers
}
