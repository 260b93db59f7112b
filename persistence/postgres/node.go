package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// node is a store in a cluster.
type node struct{ *Store }

var _ persistence.Shared = node{}

// Join implements [persistence.Shared]. It may wait a term for a dead process's lease to run out.
func (n node) Join(ctx context.Context, self persistence.Member, term time.Duration, shardOf shardFunc) (persistence.Lease, error) {
	n.changing.Lock()
	defer n.changing.Unlock()

	if self.Name == "" || term <= 0 {
		return nil, fmt.Errorf("%w: a lease needs a name and a term", persistence.ErrInvalid)
	}
	if err := n.refusal(ctx, nil); err != nil {
		return nil, err
	}
	if last := n.lease.Load(); last != nil {
		last.stop() // Its row is among the new one's rivals.
	}
	l, err := n.acquire(ctx, self, term, shardOf)
	if err != nil {
		return nil, fmt.Errorf("join as %q: %w", self.Name, err)
	}
	return l, nil
}

const rosterSQL = `
	SELECT id, name, address, version, identity, joined, leaving, ARRAY(SELECT shard FROM shards WHERE lease = id)
	FROM leases WHERE NOT alone AND expires > statement_timestamp() ORDER BY id`

// Roster implements [persistence.Shared]. A gateway that is alone is no node.
func (s *Store) Roster(ctx context.Context) (roster persistence.Roster, _ error) {
	if err := s.refusal(ctx, nil); err != nil {
		return roster, err
	}
	type holding struct {
		persistence.Node
		shards []int32
	}
	holdings, err := query(ctx, s.db, func(row pgx.CollectableRow) (h holding, _ error) {
		err := row.Scan(&h.ID, &h.Name, &h.Address, &h.Version, &h.Identity, &h.Joined, &h.Leaving, &h.shards)
		return h, err
	}, rosterSQL)

	for _, h := range holdings {
		roster.Nodes = append(roster.Nodes, h.Node)
		for _, shard := range h.shards {
			roster.Holders[shard] = h.ID
		}
	}
	return roster, err
}

const arrivalsSQL = `SELECT actor, max(id) FROM (SELECT actor, id FROM items WHERE id > $1 ORDER BY id OFFSET 0) new GROUP BY actor`

// Arrivals implements [persistence.Shared].
func (n node) Arrivals(ctx context.Context, after persistence.ItemID) ([]persistence.Address, persistence.ItemID, error) {
	if err := n.refusal(ctx, nil); err != nil {
		return nil, after, err
	}
	highest := after
	actors, err := query(ctx, n.db, func(row pgx.CollectableRow) (persistence.Address, error) {
		var actor []byte
		var id persistence.ItemID
		err := row.Scan(&actor, &id)
		highest = max(highest, id)
		return parseActor(actor), err
	}, arrivalsSQL, after)
	if err != nil {
		return nil, after, err
	}
	return actors, highest, nil
}

// NextBoot implements [persistence.Shared].
func (n node) NextBoot(ctx context.Context, above int) (int, error) {
	if err := n.refusal(ctx, nil); err != nil {
		return 0, err
	}
	return value[int](ctx, n.db, `UPDATE boots SET last = greatest(last, $1) + 1 RETURNING last`, above)
}
