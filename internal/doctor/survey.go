package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/internal/shell"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

const restoreCure = "restore a backup with `holdfast backup restore`"

// survey is one pass over all of a store, at one instant.
type survey struct {
	err            error
	records, blobs int
	sessions       map[persistence.Tenant]session.Surveyed
	unreadable     []Finding
	// hosted has the tenants that are on record, each with what is wrong with that.
	hosted map[persistence.Tenant]error
}

func (s Subject) survey(ctx context.Context) *survey {
	v := &survey{sessions: map[persistence.Tenant]session.Surveyed{}, hosted: map[persistence.Tenant]error{}}
	var tenant persistence.Tenant
	var sessions session.Survey
	endTenant := func() {
		if tenant != "" {
			v.sessions[tenant], sessions = sessions.Result(), session.Survey{}
		}
	}

	tenantsKey := string(persistence.NewKey(tenants.KindName))
	for owned, err := range persistence.DumpAll(ctx, s.Store) {
		if v.err = err; err != nil {
			return v
		}
		if owned.Tenant != tenant {
			endTenant()
			tenant = owned.Tenant
		}
		if tenant == persistence.DefaultTenant && strings.HasPrefix(string(owned.Key), tenantsKey) {
			name := persistence.Tenant(owned.Key.Last())
			v.hosted[name] = tenants.CheckRecord(s.Keyring, name, owned.Value)
		}
		sessions.Take(owned.Entry)
		v.take(owned)
	}
	endTenant()
	return v
}

func (v *survey) take(e persistence.Owned) {
	var what string
	switch e.Sort {
	case persistence.AgendaEntry:
		return
	case persistence.BlobEntry: // The store has checked it against its id.
		v.blobs++
		return
	case persistence.RecordEntry:
		v.records++
	}
	// Some records are bare marks, such as dedupe keys.
	if mark := e.Sort == persistence.RecordEntry && !bytes.HasPrefix(e.Value, []byte("{")); mark || json.Valid(e.Value) {
		return
	}

	if what = "a message for " + e.Actor(e.Tenant).String(); e.Sort == persistence.RecordEntry {
		what = fmt.Sprintf("the record %q of %s", strings.ReplaceAll(strings.TrimSuffix(string(e.Key), "\x00"), "\x00", "/"), e.Tenant)
	}
	v.unreadable = append(v.unreadable, Finding{Level: Failure, Message: what + " is unreadable", Cure: restoreCure})
}

// flaws returns the invariants that do not hold.
func (v *survey) flaws() []Finding {
	var broken, tenancy []Finding
	for _, tenant := range slices.Sorted(maps.Keys(v.sessions)) {
		for _, flaw := range v.sessions[tenant].Broken {
			broken = append(broken, Finding{
				Level: Failure, Message: fmt.Sprintf("the session %s of %s: %s", flaw.Name, tenant, flaw.Reason),
				Cure: restoreCure + ", or have its user go on in another session; all others are unaffected",
			})
		}
		if _, known := v.hosted[tenant]; !known && tenant != persistence.DefaultTenant {
			tenancy = append(tenancy, Finding{
				Level: Failure, Message: fmt.Sprintf("the store has data of the tenant %s, which is not on record", tenant),
				Cure: fmt.Sprintf("`holdfast tenants apply %s FILE` gives it settings again, and `holdfast tenants erase` then removes it", tenant),
			})
		}
	}
	for _, tenant := range slices.Sorted(maps.Keys(v.hosted)) {
		if err := v.hosted[tenant]; err != nil {
			tenancy = append(tenancy, FromError(Failure, fmt.Errorf("the tenant %s: %w", tenant, err), fmt.Sprintf("apply its settings again with `holdfast tenants apply %s FILE`", tenant)))
		}
	}
	return slices.Concat(listed(v.unreadable, restoreCure), listed(broken, restoreCure), listed(tenancy, "`holdfast tenants` lists them"))
}

// tombstones have no fix. Only a person gives a turn that has spent its attempts more.
func (v *survey) tombstones() (found []Finding) {
	if v.err != nil {
		return nil
	}
	for _, tenant := range slices.Sorted(maps.Keys(v.sessions)) {
		for _, flaw := range v.sessions[tenant].Tombstoned {
			found = append(found, Finding{
				Level: Warning, Message: fmt.Sprintf("the session %s of %s takes no messages, because %s", flaw.Name, tenant, flaw.Reason),
				Cure: fmt.Sprintf("look at `holdfast sessions show %s%s`; then `sessions recover` takes its request up again, and `sessions reset` drops it", shell.Quote(string(flaw.Name)), within(tenant)),
			})
		}
	}
	if found == nil {
		return ok("no session is tombstoned")
	}
	return listed(found, "`holdfast sessions search --state tombstoned` lists those of a tenant")
}
