package bench

import (
	"context"
	"fmt"
	"slices"
)

const shareOfBadger = "share of Badger's rate"

func clusterCases() []Case {
	completions := func(r *rig) door { return r.completions(false) }
	telegram := func(r *rig) door { return r.telegram }
	return []Case{
		onPostgres("postgres/completions", "/v1/chat/completions", completions),
		onPostgres("postgres/telegram", "Telegram", telegram),
		onCluster("cluster/completions", "/v1/chat/completions, through each node in turn", completions),
		onCluster("cluster/telegram", "Telegram", telegram),
		{
			Name: "cluster/takeover", About: "Chats that wait on the model when the node with their bot is killed, until all are answered",
			Sizes: tenfold(crowd), Unit: "turns", Op: "turn", targets: atMost(allDone, 10_000, crowd), run: takeOver,
		},
	}
}

func onPostgres(name, over string, open func(*rig) door) Case {
	c := bySessions(name, over+", on PostgreSQL", func(ctx context.Context, r *rig, l load) error {
		if err := r.useDatabase(ctx); err != nil {
			return err
		}
		return r.besideBadger(ctx, r.start, open, l)
	})
	c.targets = atLeast(shareOfBadger, 30, crowd)
	return c
}

func onCluster(name, over string, open func(*rig) door) Case {
	return bySessions(name, over+", on three nodes", func(ctx context.Context, r *rig, l load) error {
		return r.besideBadger(ctx, r.startNodes, open, l)
	})
}

// besideBadger measures what start runs, and then a gateway on Badger under the same load.
func (r *rig) besideBadger(ctx context.Context, start func(context.Context) error, open func(*rig) door, l load) error {
	own, err := r.measureStarted(ctx, start, open(r), l)
	if err != nil {
		return err
	}
	plain, err := r.bench.newRig(r.bench.Program)
	if err != nil {
		return err
	}
	r.undo = append(r.undo, plain.close)
	plain.name, plain.Size = r.name+"/badger", r.Size
	badger, err := plain.measureStarted(ctx, plain.start, open(plain), l)
	r.note(shareOfBadger, 100*own.rate/badger.rate, "%")
	return err
}

func takeOver(ctx context.Context, r *rig) error {
	asked, killed := newCountdown(r.Size, "model requests"), make(chan struct{})
	r.play(func(waiting *request) response {
		select {
		case <-killed:
		default:
			asked.count()
			select {
			case <-killed:
			case <-waiting.Gone:
			}
		}
		return response{Text: noted}
	})
	if err := r.startNodes(ctx); err != nil {
		return err
	}
	status, err := r.api.Cluster(ctx)
	if err != nil {
		return err
	}
	r.sayAll(r.Size, "Hello")
	if err := asked.await(ctx); err != nil {
		return err
	}

	home := slices.IndexFunc(r.nodes, func(n node) bool { return n.name == status.Home })
	if home < 0 {
		return fmt.Errorf("the bot is on %q, which is none of the nodes", status.Home)
	}
	if err := r.nodes[home].Kill(); err != nil {
		return err
	}
	r.nodes = slices.Delete(r.nodes, home, home+1)
	return r.measureRecovery(ctx, r.Size, noted, func(context.Context) error {
		close(killed)
		return nil
	})
}
