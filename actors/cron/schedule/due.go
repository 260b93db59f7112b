package schedule

import (
	"slices"
	"sort"
	"time"
)

// DueMax bounds the work of [Schedule.Due].
const DueMax = 1000

// Due returns the number of slots from first to now, both included, and the newest
// keep of them, oldest first. It keeps no more than [DueMax].
//
// The slots are always exact, and so is the count of an interval. The count of a cron
// expression stops at DueMax, which then means "at least".
func (s Schedule) Due(first, now time.Time, keep int) (count int, newest []time.Time) {
	next, keep := s.slots(), min(max(keep, 0), DueMax)
	if first = next(first.Add(-time.Nanosecond)); first.IsZero() || first.After(now) {
		return 0, nil
	}

	if interval, ok := s.interval(); ok {
		count = int(now.Sub(first)/interval) + 1
		for i := max(count-keep, 0); i < count; i++ {
			newest = append(newest, first.Add(time.Duration(i)*interval))
		}
		return count, newest
	}

	var all []time.Time
	for slot := first; !slot.IsZero() && !slot.After(now); slot = next(slot) {
		if len(all) == DueMax {
			return DueMax, next.newest(first, now, keep)
		}
		all = append(all, slot)
	}
	return len(all), append(newest, all[max(len(all)-keep, 0):]...)
}

// newest finds each slot by bisection, so its cost does not grow with their number.
// Slots must be whole seconds, and there must be keep of them from first to now.
func (next slots) newest(first, now time.Time, keep int) (found []time.Time) {
	for range keep {
		// The newest slot is the first second that has none between it and now.
		seconds := sort.Search(int(now.Unix()-first.Unix()), func(i int) bool {
			following := next(time.Unix(first.Unix()+int64(i), 0))
			return following.IsZero() || following.After(now)
		})
		slot := time.Unix(first.Unix()+int64(seconds), 0).UTC()
		found, now = append(found, slot), slot.Add(-time.Second)
	}
	slices.Reverse(found)
	return found
}
