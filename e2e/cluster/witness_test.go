//go:build linux

package cluster

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres"
	"github.com/holdfast-gateway/holdfast/tenants"
)

//go:embed testdata/witness.sql
var witnessSQL string

// event is a line of the witness's log.
type event struct {
	At         time.Time
	Node, Deed string
	Lease      persistence.NodeID
	Shard      persistence.Shard
	Key        []byte
}

// tenure is who held a shard from some time on. It is nobody's if it has no node.
type tenure struct {
	node  string
	lease persistence.NodeID
	from  time.Time
}

// history is what the database says of a trial.
type history struct {
	tenures [persistence.Shards][]tenure
	writes  int // of snapshots and transcripts
	faults  []string
}

// installWitness has the database log each write, before any node has started.
func (c *trial) installWitness() {
	log, _ := test.NewNullLogger()
	store, err := postgres.Own(c.t.Context(), c.databaseURL, log) // It makes the tables.
	require.NoError(c.t, err)
	require.NoError(c.t, store.Close())
	_, err = c.connect().Exec(c.t.Context(), witnessSQL)
	require.NoError(c.t, err)
}

// checkWrites finds that each commit came from the lease that held its shard at that instant, and that no transcript forked.
func (c *trial) checkWrites() *history {
	rows, _ := c.connect().Query(c.t.Context(), "SELECT at, node, deed, lease, shard, key FROM witness.log ORDER BY number") // The rows have its error.
	events, err := pgx.CollectRows(rows, pgx.RowToStructByPos[event])
	require.NoError(c.t, err)

	h := &history{}
	for _, e := range events {
		h.add(e)
	}
	c.tell("the database has logged %d writes of snapshots and transcripts", h.writes)
	assert.Positive(c.t, h.writes)
	assert.Empty(c.t, h.faults)
	return h
}

func (h *history) add(e event) {
	switch e.Deed {
	case "took":
		h.tenures[e.Shard] = append(h.tenures[e.Shard], tenure{e.Node, e.Lease, e.At})
	case "freed":
		h.tenures[e.Shard] = append(h.tenures[e.Shard], tenure{from: e.At})
	case "cut short":
		h.fault(e, "ended lease %d before its time", e.Lease)
	default:
		h.judgeWrite(e)
	}
}

func (h *history) judgeWrite(e event) {
	var actor persistence.Address
	switch key := strings.Split(string(e.Key), "\x00"); key[1] {
	case "actor":
		actor = persistence.Address{Tenant: persistence.Tenant(key[0]), Kind: key[2], Name: key[3]}
	case "entry":
		actor = persistence.Address{Tenant: persistence.Tenant(key[0]), Kind: session.KindName, Name: key[2]}
		if e.Deed == "rewrote" {
			h.fault(e, "replaced %q", e.Key)
		}
	default:
		return
	}
	if actor.Kind == guardian.KindName {
		return // Each node has its own.
	}

	h.writes++
	var holder tenure
	if tenures := h.tenures[shardOf(actor)]; len(tenures) > 0 {
		holder = tenures[len(tenures)-1]
	}
	if holder.node != e.Node || holder.lease != e.Lease {
		h.fault(e, "committed for %s under lease %d, when its shard was with lease %d", actor, e.Lease, holder.lease)
	}
}

func (h *history) fault(e event, format string, args ...any) {
	h.faults = append(h.faults, e.At.Format("15:04:05.000 ")+e.Node+" "+fmt.Sprintf(format, args...))
}

// shardOf is written apart from the gateway's, which it checks too.
func shardOf(actor persistence.Address) persistence.Shard {
	spread := actor.Kind == session.KindName || actor.Kind == task.CommandKind || actor.Kind == tenants.KindName
	if spread && actor.Tenant == persistence.DefaultTenant {
		return actors.ShardNamed(actor.Name)
	}
	return actors.Home(actor.Tenant)
}

// dumpDatabase writes the records and the witness's log into a folder, if the database is up.
func (c *trial) dumpDatabase(dir string) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, c.databaseURL)
	if err != nil {
		c.t.Log(err)
		return
	}
	defer conn.Close(ctx)

	_, err = conn.Exec(ctx, "SET bytea_output = escape")
	assert.NoError(c.t, err)
	for _, table := range []string{"witness.log", "holdfast.records", "holdfast.items", "holdfast.agendas", "holdfast.leases"} {
		var text strings.Builder
		_, err := conn.PgConn().CopyTo(ctx, &text, "COPY "+table+" TO STDOUT CSV")
		assert.NoError(c.t, err)
		assert.NoError(c.t, os.WriteFile(dir+"/"+table+".csv", []byte(text.String()), 0o600))
	}
}
