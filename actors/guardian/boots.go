package guardian

import (
	"context"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// bootsMax is how many boots are on record, beside the current one. A breaker set
// higher than this never trips.
const bootsMax = 64

// BreakerAdvice says what a tripped breaker means, and what to do about it.
const BreakerAdvice = "the crash-loop breaker is tripped, so channels wait until the gateway has stayed up for a while; " +
	"start one now with `holdfast channels start ID`"

// Boot is one life of the process.
type Boot struct {
	Number  int       `json:"number"`
	Node    string    `json:"node,omitempty" doc:"Its name, in a cluster."`
	Started time.Time `json:"started"`
	// Alive is its last heartbeat. The heart beats only while there is unfinished work.
	Alive time.Time `json:"alive"`
	// Stopped says that it was asked to stop, and so did not crash.
	Stopped bool `json:"stopped,omitempty"`
	// Excused says that it crashed, and that a tombstoned turn accounts for that.
	Excused bool `json:"excused,omitempty"`
}

// history is the guardian's snapshot.
type history struct {
	Boots []Boot `json:"boots"`
}

func (h *history) next(now time.Time) Boot {
	boot := Boot{Number: 1, Started: now, Alive: now}
	if len(h.Boots) > 0 {
		boot.Number = h.current().Number + 1
	}
	return boot
}

func (h *history) current() *Boot { return &h.Boots[len(h.Boots)-1] }

// looping reports whether too many boots, up to the current one, followed a crash.
func (h *history) looping(settings config.Recovery) bool {
	unclean := 0
	for i := 1; i < len(h.Boots); i++ {
		ago, before := h.current().Started.Sub(h.Boots[i].Started), h.Boots[i-1]
		if ago >= 0 && ago <= settings.BreakerWindow && !before.Stopped && !before.Excused {
			unclean++
		}
	}
	return unclean >= settings.BreakerBoots
}

// WouldTrip reports whether a gateway that started on a store now would find the breaker tripped.
func WouldTrip(ctx context.Context, store persistence.Store, settings config.Recovery, now time.Time) (bool, error) {
	var record history
	if _, err := actors.Read(ctx, store, persistence.DefaultTenant, persistence.SnapshotKey(KindName, KindName), &record); err != nil {
		return false, err
	}
	record.Boots = append(record.Boots, record.next(now))
	return record.looping(settings), nil
}
