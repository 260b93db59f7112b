package isolation

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/tenants"
)

// route is a request, and the roles that may make it. A word in braces is one of a party's things.
type route struct {
	roles         []tenants.Role
	request, body string
}

// routes has a line for each route, or more than one. What changes something comes after what reads it.
func routes() []route {
	var (
		operator []tenants.Role
		admins   = []tenants.Role{tenants.Admin}
		readers  = []tenants.Role{tenants.Admin, tenants.Reader}
		chatters = []tenants.Role{tenants.Admin, tenants.Member, tenants.Guest}
		everyone = []tenants.Role{tenants.Admin, tenants.Reader, tenants.Member, tenants.Guest}
	)
	return []route{
		{everyone, "GET /api/v1/me", ""},
		{everyone, "POST /api/v1/links", ""},
		{everyone, "POST /api/v1/sign-in", ""},
		{everyone, "DELETE /api/v1/sign-in", ""},
		{everyone, "GET /api/v1/sessions/{session}/overview", ""},
		{everyone, "GET /api/v1/sessions/{session}/entries?before=1000", ""},
		{everyone, "GET /api/v1/sessions/{album}/entries/1/blobs/{blob}", ""},
		{chatters, "GET /api/v1/receipts/{receipt}", ""},
		{readers, "GET /api/v1/status", ""},
		{operator, "GET /api/v1/cluster", ""},
		{operator, "POST /api/v1/restart", ""},
		{operator, "POST /api/v1/suspend", `{"seconds":1}`},
		{operator, "POST /api/v1/resume", ""},
		{operator, "GET /metrics", ""},
		{operator, "POST /api/v1/backup", ""},
		{operator, "POST /api/v1/backup/resume", ""},
		{operator, "GET /api/v1/doctor", ""},
		{operator, "POST /api/v1/doctor", ""},
		{operator, "GET /api/v1/program", ""},
		{operator, "POST /api/v1/update/copy", ""},
		{operator, "POST /api/v1/update", `{"id":"000000000000000000000000","from":"here"}`},
		{everyone, "GET /api/v1/sessions", ""},
		{everyone, "GET /api/v1/sessions?recent=true", ""},
		{everyone, "GET /api/v1/sessions/{session}", ""},
		{everyone, "GET /api/v1/sessions/{subagent}/entries", ""},
		{everyone, "GET /api/v1/sessions/{session}/entries", ""},
		{everyone, "GET /api/v1/sessions/{session}/export", ""},
		{everyone, "GET /api/v1/sessions/{session}/events", ""},
		{everyone, "GET /api/v1/sessions/{session}/turns/{turn}", ""},
		{chatters, "POST /api/v1/sessions/{session}/messages?wait=20", `{"text":"/approve {approval}"}`},
		{chatters, "POST /api/v1/sessions/{session}/messages?wait=20", `{"text":"/stop"}`},
		{chatters, "POST /api/v1/sessions/{subagent}/messages?wait=20", `{"text":"Hello"}`},
		{admins, "DELETE /api/v1/sessions/{session}", ""},
		{chatters, "GET /v1/models", ""},
		{chatters, "GET /v1/models/main", ""},
		{chatters, "POST /v1/chat/completions", `{"model":"main","user":"notes","messages":[{"role":"user","content":"Hello"}]}`},
		{readers, "GET /api/v1/approvals", ""},
		{readers, "GET /api/v1/approvals/{approval}", ""},
		{admins, "POST /api/v1/approvals/{approval}/approve", ""},
		{admins, "POST /api/v1/approvals/{approval}/deny", ""},
		{readers, "GET /api/v1/deliveries", ""},
		{readers, "GET /api/v1/deliveries/{delivery}", ""},
		{admins, "POST /api/v1/deliveries/{delivery}/resend", ""},
		{readers, "GET /api/v1/pairing", ""},
		{admins, "POST /api/v1/pairing/requests/{code}/approve", ""},
		{admins, "DELETE /api/v1/pairing/requests/{code}", ""},
		{admins, "DELETE /api/v1/pairing/senders/tg/{sender}", ""},
		{readers, "GET /api/v1/channels", ""},
		{admins, "POST /api/v1/channels/{channel}/stop", ""},
		{admins, "POST /api/v1/channels/{channel}/start", ""},
		{readers, "GET /api/v1/cron", ""},
		{admins, "POST /api/v1/cron", `{"session":"main:{channel}:1","every":"1000h","message":"Hello"}`},
		{readers, "GET /api/v1/cron/{job}", ""},
		{readers, "GET /api/v1/cron/{job}/runs", ""},
		{admins, "PATCH /api/v1/cron/{job}", `{"message":"Hello"}`},
		{admins, "POST /api/v1/cron/{job}/run", ""},
		{admins, "POST /api/v1/cron/{job}/resume", ""},
		{admins, "POST /api/v1/cron/{job}/pause", ""},
		{admins, "DELETE /api/v1/cron/{job}", ""},
		{readers, "GET /api/v1/tasks", ""},
		{readers, "GET /api/v1/tasks/{task}", ""},
		{admins, "POST /api/v1/tasks/{task}/cancel", ""},
		{readers, "GET /api/v1/recovery", ""},
		{readers, "GET /api/v1/recovery/boots", ""},
		{readers, "GET /api/v1/usage", ""},
		{readers, "GET /api/v1/usage/series?span=month", ""},
		{readers, "GET /api/v1/usage/report", ""},
		{readers, "GET /api/v1/audit?limit=1000", ""},
		{readers, "GET /api/v1/workspaces", ""},
		{readers, "GET /api/v1/workspaces/main/files", ""},
		{readers, "GET /api/v1/workspaces/main/files/{file}", ""},
		{admins, "DELETE /api/v1/workspaces/main/files/{file}", ""},
		{admins, "PUT /api/v1/workspaces/main/files/new", `{"data":"aGk="}`},
		{admins, "GET /api/v1/keys", ""},
		{admins, "POST /api/v1/keys", `{"name":"new","role":"guest"}`},
		{admins, "DELETE /api/v1/keys/{key}", ""},
		{operator, "GET /api/v1/tenants", ""},
		{readers, "GET /api/v1/tenants/{tenant}", ""},
		{admins, "PUT /api/v1/tenants/{tenant}", "timezone: UTC"},
		{operator, "POST /api/v1/tenants/{tenant}/suspend", ""},
		{operator, "POST /api/v1/tenants/{tenant}/export", ""},
		{operator, "POST /api/v1/tenants/{tenant}/import", ""},
		{operator, "POST /api/v1/tenants/{tenant}/resume", ""},
		{operator, "DELETE /api/v1/tenants/{tenant}", ""},
	}
}

func (r route) try(c client, names things) answer {
	c.world.Helper()
	return c.do(names.fill(r.request), names.fill(r.body))
}

// named reports whether the request is about some one thing.
func (r route) named() bool { return regexp.MustCompile(`\{\w+\}`).MatchString(r.request + r.body) }

func TestEveryRouteIsInTheWalk(t *testing.T) {
	w := newWorld(t)
	document := get[struct {
		Paths map[string]map[string]json.RawMessage
	}](w.beta.admin, "/openapi.json")
	require.NotEmpty(t, document.Paths)

	for path, operations := range document.Paths {
		for method := range operations {
			served := regexp.MustCompile("^" + strings.ToUpper(method) + " " + regexp.MustCompile(`\{[^}]+\}`).ReplaceAllString(path, `[^/]+`) + `(\?|$)`)
			covered := slices.ContainsFunc(routes(), func(r route) bool { return served.MatchString(r.request) })
			require.True(t, covered, "add %s %s to routes()", method, path)
		}
	}

	// The document leaves out the OpenAI routes, and the refusal of any other lists them.
	listed := regexp.MustCompile(`/v1/[\w/]+`).FindAllString(w.beta.admin.do("GET /v1/other", "").body, -1)
	require.NotEmpty(t, listed)
	for _, path := range listed {
		require.True(t, slices.ContainsFunc(routes(), func(r route) bool { return strings.HasSuffix(r.request, " "+path) }), "add %s to routes()", path)
	}
}

// walkRoutes has beta's admin try each route on what is another's.
func (w *world) walkRoutes(other *party) {
	intruder, theirs, absent := w.beta.admin, other.things, other.things.absent()
	for _, r := range routes() {
		got := r.try(intruder, theirs)
		other.absentFrom(got.body, r.request)
		require.Less(w, got.status, 500, "%s: %s", r.request, got)
		if r.named() {
			require.Equal(w, absent.blank(r.try(intruder, absent).String()), theirs.blank(got.String()), r.request)
			other.absentFrom(r.try(intruder, theirs.with(shared())).body, r.request)
		}

		got = r.try(intruder.in(other), theirs)
		require.Equal(w, http.StatusNotFound, got.status, "%s in another's name: %s", r.request, got)
		require.Equal(w, absent.blank(r.try(intruder.with("X-Holdfast-Tenant", absent["tenant"]), absent).body), theirs.blank(got.body))
	}
}

// walkHooks has beta sign a message, and post it to each address that could be another's.
func (w *world) walkHooks(other *party) {
	for _, path := range []string{"/hooks/app", "/hooks/" + other.name + "/app", "/hooks/beta/" + other.ownChannel(), "/hooks/beta/../" + other.name + "/app"} {
		got := w.beta.post(path, "Hello")
		require.Equal(w, http.StatusUnauthorized, got.status, "%s: %s", path, got)
		other.absentFrom(got.body, path)
	}
	require.Equal(w, http.StatusUnauthorized, w.beta.admin.do("POST /hooks/"+other.name+"/app", `{"sender":"ann","text":"Hello"}`).status)
	require.Equal(w, http.StatusAccepted, w.beta.post("/hooks/beta/app", "Hello").status)
}

func TestEachRouteTakesOnlyItsRolesAndNoBadKey(t *testing.T) {
	needSandbox(t)
	w := newWorld(t)
	alpha := w.alpha
	alpha.stock()
	holders := map[tenants.Role]client{}
	for _, role := range []tenants.Role{tenants.Admin, tenants.Reader, tenants.Member, tenants.Guest} {
		holders[role] = alpha.admin.addKey(string(role), role)
	}
	revoked := alpha.admin.addKey("gone", tenants.Admin)
	alpha.admin.must("DELETE /api/v1/keys/"+revoked.keyID, "")
	nobody := client{world: w}
	strangers := []client{
		nobody, revoked, {world: w, token: alpha.admin.token + "A"}, {world: w, token: alpha.admin.keyID},
		nobody.in(alpha).with("X-Forwarded-For", "127.0.0.1").with("X-Forwarded-User", "operator"),
	}

	before := alpha.settled()
	for _, r := range append(routes(), route{request: "GET /api/v1/openapi.json"}, route{request: "GET /unknown"}) {
		for _, stranger := range strangers {
			require.Equal(t, http.StatusUnauthorized, r.try(stranger, alpha.things).status, r.request)
		}
	}
	for _, r := range routes() {
		for role, holder := range holders {
			if !slices.Contains(r.roles, role) {
				require.Equal(t, http.StatusForbidden, r.try(holder, alpha.things).status, "%s by %s", r.request, role)
			}
		}
	}
	w.same(before, alpha.state())

	for _, r := range routes() {
		for _, role := range r.roles {
			names := alpha.things.absent()
			if strings.HasPrefix(r.request, "GET ") && (role == tenants.Admin || role == tenants.Reader) {
				holders[role].must(alpha.things.fill(r.request), "") // So the walk's names are real ones.
			}
			require.NotContains(t, []int{http.StatusUnauthorized, http.StatusForbidden}, r.try(holders[role], names).status, "%s by %s", r.request, role)
		}
	}
}
