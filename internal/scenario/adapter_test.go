package scenario

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
	"github.com/holdfast-gateway/holdfast/persistence"
)

type panickySettler struct {
	account
	n *atomic.Int64
}

func (p panickySettler) Settle(context.Context, delivery.Outbound) delivery.Outcome {
	p.n.Add(1)
	panic("settle")
}

func TestASettleThatPanicsIsBounded(t *testing.T) {
	scenario(t, func(w *world) {
		var n atomic.Int64
		w.options = append(w.options, holdfast.WithChannel("scripted", func(config.Channel, logrus.FieldLogger) (channels.Adapter, error) {
			return panickySettler{account{&process{world: w}}, &n}, nil
		}))
		w.chat.before.set(on("done-a", answering(delivery.Outcome{Status: delivery.Unknown})))
		w.start()
		w.chat.say("ann", "job-a")
		w.chat.say("ann", "job-b")
		w.pass(time.Hour)
		require.NotEmpty(w, w.chat.having("ann", "done-b"), "%d panics", n.Load())
	})
}

type spyAdapter struct {
	account
	inbox *hook[channels.Inbox]
}

func (s spyAdapter) Listen(ctx context.Context, in channels.Inbox) error {
	s.inbox.set(in)
	return s.account.Listen(ctx, in)
}

// spinGuard counts the goroutines of lanes, and breaks a spin so that the fake clock can move.
type spinGuard struct {
	actors.GoScheduler
	n *atomic.Int64
}

func (s spinGuard) Go(a persistence.Address, f func()) {
	if a.Kind == delivery.KindName && s.n.Add(1) > 50_000 {
		time.AfterFunc(time.Second, f)
		return
	}
	go f()
}

func TestARemovedChannelDoesNotSpinItsLane(t *testing.T) {
	scenario(t, func(w *world) {
		var in hook[channels.Inbox]
		var n atomic.Int64
		w.options = append(w.options, holdfast.WithSimulated(simulated.Parts{Scheduler: spinGuard{n: &n}}),
			holdfast.WithChannel("scripted", func(config.Channel, logrus.FieldLogger) (channels.Adapter, error) {
				return spyAdapter{account{&process{world: w}}, &in}, nil
			}))
		w.start()
		synced := make(chan struct{})
		w.holdCommits(synced)
		w.chat.say("ann", "/help") // The host is in a commit.
		w.config.Channels = map[string]config.Channel{}
		require.NoError(w, w.reload())
		inbox, _ := in.get()
		inbox.Report(channels.Health{State: channels.Up}) // A poll ends.
		w.disk.commit.clear()
		close(synced)
		synctest.Wait()
		spun := n.Load()
		w.kill()
		w.pass(time.Minute)
		require.Less(w, spun, int64(1000))
	})
}
