package guardian

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// nodeKeptFor is how long the record of a node outlasts its last boot or heartbeat, as long as its cases.
const nodeKeptFor = caseFor

// nameIn returns the name of a runtime's guardian. Each node of a cluster has its own, with its own record and breaker.
func nameIn(runtime *actors.Runtime) string {
	if runtime.Cluster == nil {
		return KindName
	}
	return "node " + runtime.Cluster.Name()
}

// readOthers notes the boots that are on record with other guardians. Without a cluster there
// are some only if the state has been a cluster's. A record that is unreadable is its own guardian's to report.
func (g *Guardian) readOthers(ctx context.Context) error {
	records, err := g.runtime.Store.Scan(ctx, persistence.DefaultTenant, persistence.Range{Prefix: persistence.SnapshotsKey(KindName)})
	if err != nil {
		return fmt.Errorf("read the record of boots: %w", err)
	}
	var others []Boot
	for _, stored := range records {
		if record := (history{}); stored.Key.Last() != g.name && json.Unmarshal(stored.Value, &record) == nil {
			others = append(others, record.Boots...)
		}
	}
	g.others.Store(&others)
	return nil
}

// number gives this boot one that no other has had, on any node.
func (g *Guardian) number(ctx context.Context) (err error) {
	g.others.Store(new([]Boot))
	if err := g.readOthers(ctx); err != nil && g.runtime.Cluster != nil {
		return err // A gateway that is alone can do without, and says so if its own record is unreadable.
	}
	for _, other := range *g.others.Load() {
		g.boot.Number = max(g.boot.Number, other.Number+1)
	}
	if g.runtime.Cluster != nil {
		g.boot.Node = g.runtime.Cluster.Name()
		g.boot.Number, err = g.runtime.Store.(persistence.Shared).NextBoot(ctx, g.boot.Number-1)
	}
	return err
}

// Boots returns the boots on record, of all nodes, oldest first. The last is this one.
func (g *Guardian) Boots() []Boot {
	boots := slices.Concat(g.earlier, *g.others.Load())
	slices.SortFunc(boots, func(a, b Boot) int { return cmp.Compare(a.Number, b.Number) })
	return append(boots, g.boot)
}
