package clustertest

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

func hostsATenant(w *world) {
	name, admin := w.host(w.nodes[0], "life", "")
	path, far := "/api/v1/tenants/"+strings.ToUpper(name), w.operator(w.nodes[1])
	for i, n := range w.nodes {
		require.Contains(w, admin.at(n).say("notes", "Hello"), "HEARD")
		require.Len(w, get[api.EntryPage](w.operator(n).in(name), "/sessions/notes/entries").Entries, 2*(i+1))
		require.EqualValues(w, 1, call[api.TenantDetail](w.operator(n), "GET "+path, "").Use.Sessions)
		listed := get[api.TenantPage](w.operator(n), "/tenants?q="+name).Tenants[0]
		require.Equal(w, []int{1, 1, 1}, []int{listed.Version, listed.Keys, listed.Channels})
	}

	admin.at(w.nodes[2]).must("PUT "+path, strings.Replace(w.settings(name, ""), "careful:", "renamed:", 1))
	admin.refused(http.StatusBadRequest, "invalid_settings", "PUT "+path, "agents: {main: {model: nowhere/small}}")
	require.Contains(w, admin.must("GET /v1/models", ""), "renamed")

	far.must("POST "+path+"/suspend", "")
	for _, n := range w.nodes {
		admin.at(n).refused(http.StatusForbidden, "tenant_suspended", "GET /api/v1/sessions", "")
	}
	far.must("POST "+path+"/resume", "")
	require.Contains(w, admin.say("notes", "Again"), "HEARD")

	far.must("DELETE "+path, "")
	require.NoDirExists(w, w.cfg.TenantDir(name))
	far.must("PUT "+path, w.settings(name, ""))
	for _, n := range w.nodes {
		admin.at(n).refused(http.StatusUnauthorized, "invalid_api_key", "GET /api/v1/sessions", "")
		require.Empty(w, get[api.SessionPage](w.operator(n).in(name), "/sessions").Sessions)
	}
}

func transfersATenant(w *world) {
	name, admin := w.host(w.nodes[0], "exported", "")
	admin.say("notes", "Remember the quince")
	far := w.operator(w.nodes[2])
	far.must("POST /api/v1/tenants/"+name+"/suspend", "")
	export := far.must("POST /api/v1/tenants/"+name+"/export", "")
	require.ErrorContains(w, w.nodes[1].Tenants().Export(w.Context(), persistence.Tenant(name), "", io.Discard), `the node "a"`)
	far.must("DELETE /api/v1/tenants/"+name, "")

	name = w.nameOn(w.nodes[1], "imported")
	far.must("POST /api/v1/tenants/"+name+"/import", export)
	far.must("PUT /api/v1/tenants/"+name, w.settings(name, "")) // The export had no secrets.
	far.must("POST /api/v1/tenants/"+name+"/resume", "")
	for _, n := range w.nodes {
		require.Contains(w, admin.at(n).must("GET /api/v1/sessions/notes/entries", ""), "quince")
	}
}

func (w *world) application(name persistence.Tenant, quotas string) tenants.Application {
	settings, err := config.ParseTenant([]byte(w.settings(string(name), quotas)))
	require.NoError(w, err)
	return tenants.Application{Settings: settings}
}

func managesTenantsInGo(w *world) {
	ctx, name := w.Context(), persistence.Tenant(w.nameOn(w.nodes[0], "managed"))
	b, c := w.nodes[1].Tenants(), w.nodes[2].Tenants()
	require.ErrorIs(w, b.Suspend(ctx, name), tenants.ErrNoTenant)
	outcome, err := b.Apply(ctx, name, w.application(name, ""))
	require.NoError(w, err)
	require.Equal(w, tenants.Created, outcome)
	outcome, err = c.Apply(ctx, name, w.application(name, ""))
	require.NoError(w, err)
	require.Equal(w, tenants.Unchanged, outcome)

	_, err = b.Apply(ctx, name, tenants.Application{Settings: config.Tenant{Timezone: "Nowhere/Town"}})
	invalid, _ := errors.AsType[*config.Error](err)
	require.Equal(w, "timezone", invalid.Problems[0].Path)

	key, token, err := b.AddKey(ctx, name, "ann", tenants.Member)
	require.NoError(w, err)
	require.Equal(w, key.ID, c.Authenticate(token).ID)
	require.NoError(w, b.Suspend(ctx, name))
	require.Error(w, c.Authenticate(token).Valid.Err())
	require.NoError(w, b.Resume(ctx, name))
	require.NoError(w, c.Authenticate(token).Valid.Err())
	require.NoError(w, b.RevokeKey(ctx, name, key.ID))
	require.Nil(w, c.Authenticate(token))
	require.ErrorIs(w, c.RevokeKey(ctx, name, key.ID), tenants.ErrNoKey)

	require.NoError(w, b.Erase(ctx, name))
	require.False(w, slices.ContainsFunc(w.nodes, func(n *node) bool { return n.Tenants().Has(name) }))
}

func endsStreams(w *world) {
	name, _ := w.host(w.nodes[0], "revoking", "")
	for _, tenant := range []string{"default", name} {
		operator := w.operator(w.nodes[1]).in(tenant)
		reader := operator.addKey(tenants.Reader)
		var watchers []*watcher
		for _, n := range w.nodes {
			watchers = append(watchers, reader.at(n).follow("quiet"))
		}
		operator.must("DELETE /api/v1/keys/"+reader.keyID, "")
		for i, v := range watchers {
			v.awaitClose()
			reader.at(w.nodes[i]).refused(http.StatusUnauthorized, "invalid_api_key", "GET /api/v1/me", "")
		}
	}
}

func catchesUp(w *world) {
	w.nodes[0].peers.silentOn.Store(new("unheard"))
	name, home, far := persistence.Tenant(w.nameOn(w.nodes[0], "unheard")), w.nodes[0].Tenants(), w.nodes[1].Tenants()
	_, err := home.Apply(w.Context(), name, w.application(name, "jobs: 7"))
	require.NoError(w, err)
	_, token, err := home.AddKey(w.Context(), name, "ann", tenants.Admin)
	require.NoError(w, err)
	w.eventually("the tenant is known", func() bool {
		tenant, _, _ := far.Get(name)
		return tenant.Quotas.Jobs == 7 && far.Authenticate(token) != nil
	})

	require.NoError(w, home.Erase(w.Context(), name))
	w.eventually("the tenant is forgotten", func() bool { return !far.Has(name) && far.Authenticate(token) == nil })
	_, err = os.Stat(w.cfg.TenantDir(string(name)))
	require.ErrorIs(w, err, os.ErrNotExist)
}
