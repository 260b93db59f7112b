// Package schedule says when a job is due. It reads no clock.
//
// An interval is elapsed time, and takes no notice of clock changes. A cron
// expression is wall time in its zone:
//
//   - A time that the clocks skip fires at the instant that they change. A job for
//     every hour has nothing to make up, and just goes on.
//   - A time that the clocks repeat fires the first time only. A job for every hour,
//     or with a * for its minutes, fires both times.
package schedule

import (
	"fmt"
	"time"
)

// Schedule is what [Parse] made of a [Spec]. Its JSON is stored, and exactly one
// of At, Every and Cron is set. The zero value never fires.
type Schedule struct {
	At     time.Time `json:"at,omitzero"`
	Every  string    `json:"every,omitempty"`
	Anchor time.Time `json:"anchor,omitzero"` // one interval before Every's first slot
	Cron   string    `json:"cron,omitempty"`
	Zone   string    `json:"tz,omitempty"`
}

// Once reports whether there is a single slot.
func (s Schedule) Once() bool { return !s.At.IsZero() }

// Location returns the zone, or UTC if this machine does not know it.
func (s Schedule) Location() *time.Location {
	if zone, err := loadZone(s.Zone); err == nil {
		return zone
	}
	return time.UTC
}

// String describes the schedule to a person or a model.
func (s Schedule) String() string {
	switch {
	case s.Once():
		return "at " + local(s.At, s.Location())
	case s.Every != "":
		return "every " + s.Every
	case s.Cron != "":
		return fmt.Sprintf("cron %q in %s", s.Cron, s.Zone)
	}
	return "never"
}

// Next returns, in UTC, the first slot strictly after a time, or zero if there is none.
func (s Schedule) Next(after time.Time) time.Time { return s.slots()(after) }

// slots is [Schedule.Next] with the parsing done.
type slots func(after time.Time) time.Time

// slots gives none for a schedule that [Parse] cannot have made, rather than wrong ones.
func (s Schedule) slots() slots {
	if interval, ok := s.interval(); ok {
		return func(after time.Time) time.Time {
			passed := max(after.Sub(s.Anchor), 0) / interval
			if next := s.Anchor.Add(passed * interval).Add(interval); next.After(after) {
				return next
			}
			return time.Time{} // A Duration holds no more than 292 years.
		}
	}
	if s.Cron != "" {
		zone, zoneErr := loadZone(s.Zone)
		if e, err := parseExpression(s.Cron); err == nil && zoneErr == nil {
			return e.in(zone).next
		}
	}
	return func(after time.Time) time.Time {
		if s.At.After(after) {
			return s.At
		}
		return time.Time{}
	}
}

func (s Schedule) interval() (_ time.Duration, ok bool) {
	if s.Every == "" {
		return 0, false
	}
	interval, err := ParseDuration(s.Every)
	return interval, err == nil && interval >= shortest
}

func local(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("2006-01-02 15:04:05") + " in " + zone.String()
}
