package service

import (
	"context"
	"time"
)

const (
	lookGap = 5 * time.Second
	// lateMax is far more than a busy machine delays a timer by.
	lateMax = 5 * time.Second
)

// Freeze is a time in which the process did not run: the machine slept, or it or its VM was paused.
type Freeze struct {
	Ended  time.Time `json:"ended"`
	Lasted Seconds   `json:"lasted_seconds" doc:"It may have been up to 5 seconds more."`
}

// WatchFreezes calls thawed within 5 s of the end of any freeze of over 10 s, until ctx ends.
func WatchFreezes(ctx context.Context, thawed func(Freeze)) {
	timer := time.NewTimer(lookGap)
	defer timer.Stop()
	for last := time.Now(); ; timer.Reset(lookGap) {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		now := time.Now()
		if lost := frozenFor(now.Sub(last), now.Round(0).Sub(last.Round(0))); lost > 0 {
			thawed(Freeze{Ended: now, Lasted: Seconds(lost.Round(time.Second).Seconds())})
		}
		last = now
	}
}

// frozenFor takes how far each clock has moved between two looks. A stopped process shows on both. Sleep
// shows only on the wall clock, as does a step of that clock, which upsets timers in the same way.
func frozenFor(monotonic, wall time.Duration) time.Duration {
	if lost := max(monotonic, wall) - lookGap; lost > lateMax {
		return lost
	}
	return 0
}
