package update

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"
)

const watchGap = 5 * time.Millisecond

// stopwatch adds up each span from the last good probe before a failed one to the first good one after it.
type stopwatch struct {
	mu      sync.Mutex
	last    time.Time
	failing bool
	down    time.Duration
}

func (s *stopwatch) observe(now time.Time, ready bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failing || !ready {
		s.down += now.Sub(s.last)
	}
	s.last, s.failing = now, !ready
}

func (s *stopwatch) lap() (down time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	down, s.down = s.down, 0
	return down
}

// Watch implements [Host].
func (l *Local) Watch(ctx context.Context) (lap func() time.Duration) {
	watch := &stopwatch{last: time.Now()}
	go func() {
		for ctx.Err() == nil {
			ready := l.ready(ctx)
			watch.observe(time.Now(), ready)
			_ = pause(ctx, watchGap) // The loop's condition sees its end.
		}
	}()
	return watch.lap
}

func (l *Local) ready(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.url+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := l.probes.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode == http.StatusOK
}
