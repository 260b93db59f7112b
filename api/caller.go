package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// HeaderTenant has the operator's request act within a tenant.
const HeaderTenant = "X-Holdfast-Tenant"

// caller is who a request is from. All that it reaches belongs to its tenant.
type caller struct {
	tenant persistence.Tenant
	// key is nil for the operator.
	key *tenants.Pass
	// browser is set if token is a browser's, which stands for the key or for operatorToken.
	browser              *tenants.Browser
	token, operatorToken string
	// current is its tenant's, as the request arrived. It is nil if that cannot run.
	*Current
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

func fromOperator(ctx context.Context) bool {
	who, known := ctx.Value(callerKey{}).(caller)
	return known && who.key == nil
}

// on returns a request as the caller's.
func (c caller) on(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), callerKey{}, c))
}

// streams reports whether a request's body is read as it comes, with no limit.
func (c caller) streams(r *http.Request) bool {
	return c.key == nil && r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, Prefix+"/tenants/") && strings.HasSuffix(r.URL.Path, importSuffix)
}

// identify finds out who is calling. No header but the token gives any authority.
func (s *server) identify(r *http.Request) (caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	if r.Method == http.MethodPost && r.URL.Path == Prefix+signInPath {
		token = s.redeem(r.Context(), token)
	}
	named := persistence.Tenant(strings.ToLower(r.Header.Get(HeaderTenant)))
	who := caller{tenant: cmp.Or(named, persistence.DefaultTenant), token: token, operatorToken: s.operator().Token}

	if !s.authenticate(&who) {
		return who, &problem{
			status: http.StatusUnauthorized, code: "invalid_api_key",
			message: "the bearer token is missing or wrong; send `Authorization: Bearer TOKEN`, with your API key, auth.token or the contents of the file `token` in the state directory",
		}
	}
	if who.key != nil {
		who.tenant = who.key.Tenant
		if who.key.Valid.Err() != nil {
			return who, context.Cause(who.key.Valid)
		}
	}
	if named != "" && (named != who.tenant || !s.Tenants.Has(named)) {
		return who, noTenant(string(named))
	}
	who.Current = s.Current(who.tenant)
	return who, nil
}

// authenticate reports whether the caller's token is known, and notes the key that it is or stands for.
func (s *server) authenticate(who *caller) bool {
	given, wanted := sha256.Sum256([]byte(who.token)), sha256.Sum256([]byte(who.operatorToken))
	if subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
		return true
	}
	if who.browser = s.Tenants.FindBrowser(who.token, who.operatorToken); who.browser != nil {
		who.key = who.browser.Pass
		return true
	}
	who.key = s.Tenants.Authenticate(who.token)
	return who.key != nil
}

func noTenant(name string) error {
	return fmt.Errorf("%w as %q", tenants.ErrNoTenant, agent.Clip(name, 100))
}

// access is who may use a route, beside the operator.
type access struct {
	roles []tenants.Role
	// idle says that it also works for a tenant whose settings keep it from running.
	idle bool
}

func roles(roles ...tenants.Role) access { return access{roles: roles} }

// A member or a guest gets only at the sessions that are theirs.
func chatters() access  { return roles(tenants.Admin, tenants.Member, tenants.Guest) }
func followers() access { return roles(tenants.Admin, tenants.Reader, tenants.Member, tenants.Guest) }
func readers() access   { return roles(tenants.Admin, tenants.Reader) }
func admins() access    { return roles(tenants.Admin) }
func operators() access { return roles().evenIdle() }

func (a access) evenIdle() access { return access{roles: a.roles, idle: true} }

func (a access) check(who caller) error {
	switch {
	case who.key != nil && !slices.Contains(a.roles, who.key.Role):
		return &problem{status: http.StatusForbidden, code: "forbidden", message: fmt.Sprintf("this key has the role %s, and that needs %s", who.key.Role, a)}
	case who.Current == nil && !a.idle:
		return &problem{
			status: http.StatusServiceUnavailable, code: "tenant_not_running",
			message: fmt.Sprintf("the tenant is not running; `holdfast tenants show %s` says why", who.tenant),
		}
	}
	return nil
}

func (a access) String() string {
	names := "the operator's token"
	for _, role := range a.roles {
		names += ", or " + string(role)
	}
	return names
}

// credential tells one holder's requests from another's. It is not the key.
func (c caller) credential() string {
	switch {
	case c.key == nil:
		return "operator"
	case c.key.Role == tenants.Admin:
		return "admin"
	}
	return "key:" + c.key.Name
}

// keyHolder starts the name that a key has in the audit log.
const keyHolder = "key "

// String names the caller in the audit log.
func (c caller) String() string {
	if c.key == nil {
		return "operator"
	}
	return fmt.Sprintf("%s%s (%s)", keyHolder, c.key.ID, c.key.Name)
}

// confined reports whether the caller has only sessions of its own.
func (c caller) confined() bool {
	return c.key != nil && (c.key.Role == tenants.Member || c.key.Role == tenants.Guest)
}

func (c caller) origin(name string) session.Origin {
	origin := session.Origin{Sender: session.ChannelAPI + ":" + c.credential(), Name: name, Role: config.RoleOwner}
	if c.confined() {
		origin.Role = config.Role(c.key.Role)
	}
	return origin
}

// keyPrefix starts the key of each session that the caller may use.
func (c caller) keyPrefix() string {
	if c.confined() {
		return "~" + c.key.Name + "~"
	}
	return ""
}

// sessionNamed returns the caller's API session with a key.
func (c caller) sessionNamed(agentID, key string) (session.Name, error) {
	if key != "" && !strings.HasPrefix(key, c.keyPrefix()) {
		key = c.keyPrefix() + key
	}
	return session.APIName(agentID, key)
}

// nameOf returns the session that a path means. A caller that is confined has API sessions alone.
func (c caller) nameOf(p SessionPath) (session.Name, error) {
	name, err := session.ParseName(p.Session, c.Config.DefaultAgent())
	if err != nil || !c.confined() {
		return name, err
	}
	key, own := strings.CutPrefix(string(name), name.Agent()+":"+session.ChannelAPI+":")
	if !own {
		return "", fmt.Errorf("%w as %q", session.ErrNoSession, name)
	}
	return c.sessionNamed(name.Agent(), key)
}

func (c caller) agentIDs() []string { return slices.Sorted(maps.Keys(c.Config.Agents)) }
