package platform

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/holdfast-gateway/holdfast/channels"
)

const (
	pauseFirst = 100 * time.Millisecond
	pauseMax   = 15 * time.Second
	// PauseSlow is for what only the operator can mend.
	PauseSlow = 30 * time.Second
)

// Trouble is why an adapter is not receiving, and the least time before it tries again.
type Trouble struct {
	channels.Health
	Pause time.Duration
}

// Unreachable is the trouble of a service that does not answer.
func Unreachable(service, reason string) *Trouble {
	return &Trouble{Health: channels.Health{State: channels.Down,
		Detail: "cannot reach " + service + " (" + reason + "); trying again; if it lasts, check the network and api_url"}}
}

// Deaf is a trouble through which replies can still go out.
func Deaf(detail string, pause time.Duration) *Trouble {
	return &Trouble{Health: channels.Health{State: channels.Degraded, Detail: detail}, Pause: pause}
}

// Unstorable is the trouble of an [channels.Inbox.Accept] that failed.
func Unstorable(err error) *Trouble {
	return Deaf("cannot store incoming messages ("+err.Error()+"); they are asked for again; check the state directory's disk", 0)
}

// Misconfigured is a trouble that only the operator can mend. The detail says how.
func Misconfigured(detail string) *Trouble {
	return &Trouble{Health: channels.Health{State: channels.Down, Detail: detail}, Pause: PauseSlow}
}

// Persist calls connect again and again until ctx ends, reporting each trouble and backing
// off. Connect calls up whenever the service has proved to work. It returns nil for an end
// that is no trouble, as when the service moves a connection.
func Persist(ctx context.Context, inbox channels.Inbox, connect func(up func()) *Trouble) {
	var pause time.Duration
	for ctx.Err() == nil {
		began := time.Now()
		trouble := connect(func() { inbox.Report(channels.Health{State: channels.Up}) })
		if time.Since(began) > pauseMax {
			pause = 0 // One that is up and falls at once must not spin.
		}
		pause = min(max(2*pause, pauseFirst), pauseMax)
		wait := pause
		if trouble != nil && ctx.Err() == nil {
			inbox.Report(trouble.Health)
			wait = max(wait, trouble.Pause)
		}
		Sleep(ctx, wait+rand.N(wait/4))
	}
}

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// NoAnswer is [Unreachable] for a probe, which is not tried again.
func NoAnswer(service, reason string) error {
	return errors.New("cannot reach " + service + " (" + reason + "); check the network and api_url")
}
