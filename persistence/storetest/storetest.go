// Package storetest is the conformance suite that every [persistence.Store] passes.
package storetest

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Boot opens a Store. Each call opens the same data, which is empty at first. The
// suite closes every Store, and does so before it boots the next.
type Boot func() persistence.Store

// Run tests a Store. It calls newData once for each scenario.
func Run(t *testing.T, newData func(t *testing.T) Boot) {
	for _, scenario := range []struct {
		name string
		run  func(*fixture)
	}{
		{"a commit takes effect whole", commitTakesEffectWhole},
		{"readers never see half a commit", readersSeeWholeCommits},
		{"callbacks come in commit order", callbacksComeInOrder},
		{"one actor's commits keep their order", ownCommitsKeepOrder},
		{"a bad commit spares its neighbours", badCommitSparesNeighbours},
		{"buffers belong to the caller", buffersBelongToCaller},
		{"a second claim fences the first", secondClaimFences},
		{"a release fences its claim", releaseFences},
		{"a reopen fences every claim", reopenFences},
		{"a claim holds or fences commits in flight", claimRacesCommits},
		{"inboxes keep order and ids rise", inboxesKeepOrder},
		{"items are consumed by id", itemsAreConsumedByID},
		{"unfinished follows agendas and inboxes", unfinishedFollowsWork},
		{"a wake is found wherever it moves", wakeIsFoundWhereverItMoves},
		{"scans select and order", scansSelectAndOrder},
		{"tenants are isolated", tenantsAreIsolated},
		{"size follows what is live", sizeFollowsWhatIsLive},
		{"an erase takes all of one tenant", eraseTakesOneTenant},
		{"an erase fences claims", eraseFencesClaims},
		{"a dump loads as an equal tenant", dumpLoadsAsEqualTenant},
		{"a dump is from one instant", dumpIsFromOneInstant},
		{"a dump of all tenants is from one instant", dumpOfAllIsFromOneInstant},
		{"a load needs an empty tenant and sound entries", loadRefuses},
		{"bad names are refused", badNamesAreRefused},
		{"commits past a limit change nothing", commitsPastLimitsChangeNothing},
		{"the widest commit fits", widestCommitFits},
		{"big values come back whole", bigValuesComeBack},
		{"blobs are named by content", blobsAreNamedByContent},
		{"a prune takes only old blobs that nothing names", pruneTakesUnusedBlobs},
		{"a prune spares what a dump needs", pruneSparesADump},
		{"close finishes commits and refuses calls", closeFinishesCommits},
		{"a cancelled context is refused", cancelledContextIsRefused},
		{"random steps match a model", randomStepsMatchModel},
	} {
		t.Run(scenario.name, func(t *testing.T) { scenario.run(newFixture(t, newData)) })
	}

	t.Run("records expire", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { recordsExpire(newFixture(t, newData)) })
	})
	t.Run("snapshots expire", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { snapshotsExpire(newFixture(t, newData)) })
	})
}

// fixture is a Store whose calls fail the test on an error.
type fixture struct {
	*require.Assertions
	t     *testing.T
	boot  Boot
	store persistence.Store
}

func newFixture(t *testing.T, newData func(*testing.T) Boot) *fixture {
	f := &fixture{Assertions: require.New(t), t: t, boot: newData(t)}
	f.store = f.boot()
	t.Cleanup(func() { f.NoError(f.store.Close()) })
	return f
}

func (f *fixture) reopen() {
	f.NoError(f.store.Close())
	f.store = f.boot()
}

// nowAndAfterReopen makes the same checks on both sides of a restart.
func (f *fixture) nowAndAfterReopen(check func()) {
	check()
	f.reopen()
	check()
}

func (f *fixture) claim(actor persistence.Address) persistence.Claim {
	claim, err := f.store.Claim(f.t.Context(), actor)
	f.NoError(err)
	return claim
}

func (f *fixture) start(c *persistence.Commit) <-chan error {
	result := make(chan error, 1)
	f.store.Commit(c, func(err error) { result <- err })
	return result
}

func (f *fixture) try(c persistence.Commit) error { return <-f.start(&c) }

// commit claims the actor and commits for it. It returns the ids of what it sent.
func (f *fixture) commit(actor persistence.Address, c persistence.Commit) []persistence.ItemID {
	c.Actor, c.Epoch = actor, f.claim(actor).Epoch
	f.NoError(f.try(c))

	var ids []persistence.ItemID
	for _, envelope := range c.Send {
		ids = append(ids, envelope.ID)
	}
	return ids
}

func (f *fixture) get(tenant persistence.Tenant, key persistence.Key) []byte {
	values, err := f.store.Get(f.t.Context(), tenant, key)
	f.NoError(err)
	f.Len(values, 1)
	return values[0]
}

func (f *fixture) scan(tenant persistence.Tenant, r persistence.Range) []persistence.Record {
	records, err := f.store.Scan(f.t.Context(), tenant, r)
	f.NoError(err)
	return records
}

func (f *fixture) inbox(actor persistence.Address) []persistence.Item {
	items, err := f.store.Inbox(f.t.Context(), actor)
	f.NoError(err)
	return items
}

func (f *fixture) unfinished(due time.Time) []persistence.Address {
	actors, err := f.store.Unfinished(f.t.Context(), due)
	f.NoError(err)
	return actors
}

const acme persistence.Tenant = "acme"

func session(name string) persistence.Address {
	return persistence.Address{Tenant: acme, Kind: "session", Name: name}
}

func to(actor persistence.Address, body string) persistence.Envelope {
	return persistence.Envelope{Kind: actor.Kind, Name: actor.Name, Body: []byte(body)}
}

func record(value string, parts ...string) persistence.Record {
	return persistence.Record{Key: persistence.NewKey(parts...), Value: []byte(value)}
}

func snapshotKey(actor persistence.Address) persistence.Key {
	return persistence.SnapshotKey(actor.Kind, actor.Name)
}
