package schedule

import (
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
)

// zones spares an actor's step the reading of a file. It maps a zone's own name to
// its *time.Location, and an entry never changes.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := config.LoadZone(name)
	if err == nil {
		zones.LoadOrStore(zone.String(), zone)
	}
	return zone, err
}

// wall is what a clock shows, in seconds as if it were UTC. Every day has 24 hours of it.
type wall int64

// wallTimes are readings of a zone's clocks, with what to do when the clocks change.
type wallTimes struct {
	zone    *time.Location
	from    func(wall) (_ wall, ok bool) // the first at or after
	makesUp bool                         // one that is skipped fires at the change
	repeats bool                         // one that is repeated fires both times
}

// stretchesMax is more changes of offset than lie between any two slots, unless the
// clocks skip them all.
const stretchesMax = 100

// next goes through the stretches of time in which the zone's offset is constant.
// Within one, wall time and real time run together.
func (w wallTimes) next(after time.Time) time.Time {
	at := after.Unix() + 1

	for range stretchesMax {
		s := stretchAt(at, w.zone)
		earliest := at + s.offset

		skipped, repeated := s.offsetBefore < s.offset, s.offsetBefore > s.offset
		switch {
		case skipped && w.makesUp && at == s.start:
			earliest = s.start + s.offsetBefore
		case repeated && !w.repeats:
			earliest = max(earliest, s.start+s.offsetBefore)
		}

		found, ok := w.from(wall(earliest))
		if slot := max(int64(found)-s.offset, at); ok && slot < s.end {
			return time.Unix(slot, 0).UTC()
		}
		if !ok && s.end-at > secondsPerDay {
			break // The clocks will not be put back far enough to bring one round again.
		}
		at = s.end
	}
	return time.Time{}
}

// stretch is a time without a clock change, in Unix seconds.
type stretch struct {
	start, end           int64
	offset, offsetBefore int64
}

func stretchAt(at int64, zone *time.Location) stretch {
	t := time.Unix(at, 0).In(zone)
	start, end := t.ZoneBounds()
	_, offset := t.Zone()
	_, offsetBefore := start.Add(-time.Second).In(zone).Zone()

	s := stretch{start: start.Unix(), end: end.Unix(), offset: int64(offset), offsetBefore: int64(offsetBefore)}
	switch {
	case end.IsZero():
		s.end = 1 << 62
	case s.end <= at:
		s.end = at + secondsPerDay // Past a zone's table, Go ends a leap year a day early.
	}
	return s
}
