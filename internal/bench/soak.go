package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/internal/bench/gauge"
)

const (
	// soakReports is how many readings are told as they are taken.
	soakReports = 40
	// readingGap is short beside the cycle in which the store fills and flushes, so that a median does not hang on its phase.
	readingGap = 2 * time.Second
	// soakGap is each person's pause before a turn, which makes the load about the same on any machine.
	soakGap = 250 * time.Millisecond
)

// Reading is what a gateway held at one moment of a soak.
type Reading struct {
	Seconds    float64 `json:"seconds"`
	Turns      int64   `json:"turns"` // so far
	MemoryMiB  float64 `json:"memory_mib"`
	HeapMiB    float64 `json:"live_heap_mib"` // at the last collection
	Goroutines float64 `json:"goroutines"`
	Files      float64 `json:"file_descriptors"`
	DiskMiB    float64 `json:"disk_mib"`
}

// Soak is what a long mixed load came to.
type Soak struct {
	Trends   []Trend   `json:"trends"`
	Readings []Reading `json:"readings"`
	Profiles []string  `json:"profiles,omitempty"`
}

// Soak keeps a gateway under mixed load, and tells of some readings on the way. It fails if any answer is wrong or missing.
func (b *Bench) Soak(ctx context.Context, length time.Duration, tell func(Reading)) (_ Soak, err error) {
	ctx, cancel := context.WithTimeout(ctx, length+patience)
	defer cancel()
	r, err := b.newRig(b.Program)
	if err != nil {
		return Soak{}, err
	}
	defer func() { err = errors.Join(err, r.close()) }()

	s := &soak{rig: r}
	r.name, r.Size = "soak", int(length.Seconds())
	if err := s.prepare(ctx); err != nil {
		return Soak{}, err
	}
	if err := r.measure(ctx, 1, func(ctx context.Context) error { return s.run(ctx, length, tell) }); err != nil {
		return Soak{}, err
	}
	return Soak{Trends: trendsOf(s.readings), Readings: s.readings, Profiles: r.Profiles}, nil
}

type soak struct {
	*rig
	people   []func(context.Context) error // each takes its next turn
	turns    atomic.Int64
	readings []Reading
}

// run lets every turn that has begun end, so that each is checked.
func (s *soak) run(ctx context.Context, length time.Duration, tell func(Reading)) error {
	var over atomic.Bool
	all, ctx := errgroup.WithContext(ctx)
	for _, turn := range s.people {
		all.Go(func() error {
			for !over.Load() {
				if err := errors.Join(turn(ctx), pause(ctx, soakGap)); err != nil {
					return err
				}
				s.turns.Add(1)
			}
			return nil
		})
	}
	all.Go(func() error {
		defer over.Store(true)
		began := time.Now()
		perReport := max(1, int(length/readingGap)/soakReports)
		count := perReport * soakReports
		for n := range count {
			if err := pause(ctx, time.Until(began.Add(length/time.Duration(count)*time.Duration(n+1)))); err != nil {
				return err
			}
			reading, err := s.read(ctx, time.Since(began))
			if err != nil {
				return err
			}
			s.readings = append(s.readings, reading)
			if (n+1)%perReport == 0 {
				tell(reading)
			}
		}
		return nil
	})
	return all.Wait()
}

func (s *soak) read(ctx context.Context, at time.Duration) (Reading, error) {
	metrics, err := s.call(ctx, http.MethodGet, "/metrics", "")
	if err != nil {
		return Reading{}, err
	}
	memory, errMemory := gauge.Memory(s.PID())
	disk, errDisk := gauge.Disk(s.Path("state"))
	heap, errHeap := metric(metrics, "go_gc_heap_live_bytes")
	goroutines, errGoroutines := metric(metrics, "go_goroutines")
	files, errFiles := metric(metrics, "process_open_fds")
	return Reading{
		Seconds: at.Seconds(), Turns: s.turns.Load(),
		MemoryMiB: float64(memory) / mib, HeapMiB: heap / mib, Goroutines: goroutines, Files: files, DiskMiB: float64(disk) / mib,
	}, errors.Join(errMemory, errDisk, errHeap, errGoroutines, errFiles)
}

func metric(metrics, name string) (value float64, err error) {
	_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		return 0, fmt.Errorf("read the metric %s: %w", name, err)
	}
	return value, nil
}
