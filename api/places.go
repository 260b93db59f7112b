package api

import (
	"net/http"
	"strings"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// place says which node of a cluster serves a route. Whatever it says, a request with a hosted
// tenant's key is served at that tenant's home, where its quotas are counted.
type place int

const (
	// atHome is for what only the node that holds the tenant's home knows, or can do.
	atHome place = iota
	// anywhere is for what any node can do for the operator's own tenant.
	anywhere
	// onNode is about the node that was asked, whichever tenant the operator names.
	onNode
	// atNamed is atHome for the tenant in the path, which need not exist.
	atNamed
)

// native is the API under [Prefix].
type native struct {
	mux    *http.ServeMux
	places map[string]place // by the mux's pattern
}

// homeOf returns the tenant at whose home a request is served, or "" if it is served where it has arrived.
func (s *server) homeOf(r *http.Request, who caller) persistence.Tenant {
	if s.Runtime.Cluster == nil {
		return ""
	}
	hosted := who.tenant != persistence.DefaultTenant
	if hosted && who.key != nil {
		return who.tenant
	}
	switch where := s.placeOf(r); {
	case where == onNode, where == anywhere && !hosted:
		return ""
	case where == atNamed && who.key == nil:
		name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, Prefix+"/tenants/"), "/")
		return persistence.Tenant(strings.ToLower(name))
	}
	return who.tenant
}

func (s *server) placeOf(r *http.Request) place {
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		return anywhere
	}
	api := s.native()
	_, pattern := api.mux.Handler(r)
	if where, routed := api.places[pattern]; routed {
		return where
	}
	return onNode // The metrics, the API's description, or no route at all.
}
