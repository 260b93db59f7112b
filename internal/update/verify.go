package update

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	probesNeeded = 12
	probeGap     = 100 * time.Millisecond
	// oldBuildTime is the least that the old build gets. It must not fail for a timeout that was set too short.
	oldBuildTime = time.Minute
	// bootTime is the least that any build gets to answer at all.
	bootTime = 30 * time.Second
)

// ErrGone says that no gateway's process is there.
var ErrGone = errors.New("the gateway has exited; its log says why")

// Sight is a gateway as one probe found it.
type Sight struct {
	Build Build
	Boot  int
	// Unready is why it takes no new work, if it does not.
	Unready string
	// Channels are those that are up.
	Channels []string
}

// fault returns what keeps a probe from counting as healthy.
func (s Sight) fault(want Build, channels []string) error {
	switch {
	case s.Build != want:
		return fmt.Errorf("the gateway runs %s", s.Build)
	case s.Unready != "":
		return fmt.Errorf("the gateway is not ready: %s", s.Unready)
	}
	for _, id := range channels {
		if !slices.Contains(s.Channels, id) {
			return fmt.Errorf("the channel %s is not up, and was before", id)
		}
	}
	return nil
}

// verify waits for an unbroken run of healthy probes of one boot. A run that began in time may finish.
func (u *updater) verify(ctx context.Context, want Build) (string, error) {
	limit := u.patience(want)
	for began, healthy, boot := time.Now(), 0, 0; ; {
		sight, err := u.host.Look(ctx)
		booting := err != nil && time.Since(began) < bootTime
		if err == nil {
			err = sight.fault(want, u.Channels)
		}
		if err == nil && healthy > 0 && sight.Boot != boot {
			err = errors.New("the gateway has started again by itself")
		}

		switch {
		case errors.Is(err, ErrGone):
			return "", err
		case err != nil && !booting && time.Since(began) >= limit:
			return "", fmt.Errorf("after %s, %w", time.Since(began).Round(100*time.Millisecond), err)
		case err != nil:
			healthy = 0
		default:
			healthy, boot = healthy+1, sight.Boot
		}
		if healthy == probesNeeded {
			return fmt.Sprintf("%d healthy probes of %s, with %d channel(s) up", healthy, want, len(sight.Channels)), nil
		}
		if err := pause(ctx, probeGap); err != nil {
			return "", err
		}
	}
}

// patience adds the canary's time, since the real boot has the same migration to do.
func (u *updater) patience(want Build) time.Duration {
	limit := seconds(u.Timeout)
	if want == u.Old {
		return max(limit, oldBuildTime)
	}
	if i := slices.IndexFunc(u.Checks, func(c Check) bool { return c.Name == "canary" }); i >= 0 {
		limit += time.Duration(u.Checks[i].Millis) * time.Millisecond
	}
	return limit
}
