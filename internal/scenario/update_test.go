package scenario

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	updateBegun = "I am updating the gateway, and will say here how that went."
	updateEnded = "The update has ended."
)

// updater outlives a gateway's process, as the real one does. An update takes it 30 s.
type updater struct {
	api.Updater
	refusal error

	mu    sync.Mutex
	begun []time.Time
}

func (w *world) withUpdater() *updater {
	u := &updater{}
	w.config.Update.From, w.options = "/releases/holdfast", append(w.options, holdfast.WithUpdater(u))
	return u
}

func (u *updater) Begin(config.Config, api.UpdateOrder) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.begun = append(u.begun, time.Now())
	return u.refusal
}

func (u *updater) updates() []time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.begun
}

func (u *updater) Report(ctx context.Context, _ string) string {
	if begun := u.updates(); len(begun) > 0 {
		select {
		case <-time.After(time.Until(begun[0].Add(30 * time.Second))):
		case <-ctx.Done():
		}
	}
	return updateEnded
}

// updating is a workload: the update begins once at most, and its chat hears of its end once.
func updating(w *world) func() {
	u := w.withUpdater()
	w.chat.say("ann", "/update")
	w.start()
	return func() {
		w.auditChat("ann", updateBegun, updateEnded)
		require.LessOrEqual(w, len(u.updates()), 1)
	}
}

func TestAnUpdatesEndIsPostedAfterItsRestartsWithNoModelCall(t *testing.T) {
	scenario(t, func(w *world) {
		u := w.withUpdater()
		w.start()
		w.chat.say("ann", "/update")
		w.drainAndRestart()
		w.drainAndRestart()
		require.Equal(w, []string{updateBegun}, w.chat.shows("ann"))

		w.pass(time.Minute)

		require.Equal(w, []string{updateBegun, updateEnded}, w.chat.shows("ann"))
		require.Len(w, u.updates(), 1)
		require.Empty(w, w.model.requests.all())
	})
}

func TestUpdateIsRefusedWithItsReason(t *testing.T) {
	for reason, given := range map[string]func(*world, *updater) (text string){
		"Only those who run this gateway": func(w *world, _ *updater) string {
			w.channel(func(c *config.Channel) { c.Role = config.RoleMember })
			return "/update"
		},
		"takes nothing after it": func(*world, *updater) string { return "/update my notes" },
		"Set `update.from`":      func(w *world, _ *updater) string { w.config.Update.From = ""; return "/update" },
		"cannot update itself":   func(w *world, _ *updater) string { w.options = nil; return "/update" },
		"did not begin: busy":    func(_ *world, u *updater) string { u.refusal = errors.New("busy"); return "/update" },
	} {
		scenario(t, func(w *world) {
			u := w.withUpdater()
			text := given(w, u)
			w.start()

			w.chat.say("ann", text)
			w.pass(time.Minute)

			shown := w.chat.shows("ann")
			require.Contains(w, shown[len(shown)-1], reason)
			require.Equal(w, u.refusal != nil, len(u.updates()) > 0)
		})
	}
}

func TestTheOwnerOfAHostedTenantCannotUpdate(t *testing.T) {
	scenario(t, func(w *world) {
		u := w.withUpdater()
		w.host(lodger(config.Quotas{}))

		w.chat.say("ann", "/update")

		require.Equal(w, []string{"Only those who run this gateway can update it."}, w.chat.shows("ann"))
		require.Empty(w, u.updates())
	})
}
