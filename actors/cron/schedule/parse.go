package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/width"
)

const specBytesMax = 1 << 10

// Spec is a schedule as a person or a model writes it, with one of At, Every and Cron.
type Spec struct {
	At    string `json:"at,omitempty"`    // RFC 3339, a local date and time, or an offset such as 20m
	Every string `json:"every,omitempty"` // such as 90s, 1h30m or 2d
	Cron  string `json:"cron,omitempty"`  // five fields, or six with seconds first
	Zone  string `json:"tz,omitempty"`    // an IANA name
}

var errPast = errors.New("it is in the past; choose a later time, or an offset such as 20m")

// Parse returns a schedule with a slot after now. Its error has the cause, a remedy
// and the local time, which a model may not know.
func Parse(spec Spec, now time.Time, defaultZone string) (Schedule, error) {
	s := Schedule{Zone: defaultZone}
	if err := s.read(spec, now.UTC()); err != nil {
		zone := s.Location()
		return Schedule{}, fmt.Errorf("%w (it is now %s %s)", err, now.In(zone).Weekday(), local(now, zone))
	}
	return s, nil
}

// In returns the schedule as the clocks of another zone would keep it.
func (s Schedule) In(zone string, now time.Time) (Schedule, error) {
	spec := Spec{Every: s.Every, Cron: s.Cron, Zone: zone}
	if s.Once() {
		spec.At = s.At.In(s.Location()).Format(time.DateTime)
	}
	moved, err := Parse(spec, now, s.Zone)
	moved.Anchor = s.Anchor
	return moved, err
}

func (s *Schedule) read(spec Spec, now time.Time) error {
	if len(spec.At)+len(spec.Every)+len(spec.Cron)+len(spec.Zone) > specBytesMax {
		return fmt.Errorf("the schedule is longer than %d bytes; shorten it", specBytesMax)
	}
	at, every, cron := plain(spec.At), plain(spec.Every), strings.ToLower(plain(spec.Cron))

	name := cmp.Or(strings.ReplaceAll(plain(spec.Zone), " ", "_"), s.Zone, "UTC")
	zone, err := loadZone(name)
	if err != nil {
		return fmt.Errorf("tz %q %w", name, err)
	}
	s.Zone = zone.String()

	switch {
	case at != "" && every+cron == "":
		s.At, err = parseAt(at, now, zone)
		return blame("at", at, err)
	case every != "" && at+cron == "":
		s.Every, s.Anchor = every, now
		return blame("every", every, checkEvery(every))
	case cron != "" && at+every == "":
		s.Cron = cron
		return blame("cron", cron, checkCron(cron, now, zone))
	}
	return errors.New(`give exactly one of at (such as "20m"), every (such as "2h") and cron (such as "0 9 * * 1-5")`)
}

// plain turns what a Chinese keyboard types into ASCII, with single spaces.
func plain(text string) string {
	text = strings.ReplaceAll(width.Fold.String(text), "、", ",")
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), ", ", ",")
}

func blame(key, text string, err error) error {
	if err != nil {
		return fmt.Errorf("%s %q: %w", key, text, err)
	}
	return nil
}

func checkEvery(text string) error {
	interval, err := ParseDuration(text)
	if err == nil && interval < shortest {
		return errors.New("it is too often; the shortest interval is 1s")
	}
	return err
}

func checkCron(line string, now time.Time, zone *time.Location) error {
	e, err := parseExpression(line)
	if err == nil && e.in(zone).next(now).IsZero() {
		return errors.New("it never fires; choose a day that its month has, or L for the last")
	}
	return err
}

func parseAt(text string, now time.Time, zone *time.Location) (time.Time, error) {
	at, err := resolveAt(text, now, zone)
	switch {
	case err != nil:
		return time.Time{}, err
	case !at.After(now):
		return time.Time{}, errPast
	case at.Sub(now) > horizon:
		return time.Time{}, errTooFar
	}
	return at.UTC(), nil
}

func resolveAt(text string, now time.Time, zone *time.Location) (time.Time, error) {
	offset := text
	for _, prefix := range []string{"in ", "In ", "IN ", "+"} {
		offset = strings.TrimPrefix(offset, prefix)
	}
	if wait, err := ParseDuration(strings.TrimSuffix(offset, "后")); !errors.Is(err, errDuration) {
		return now.Add(wait), err
	}

	stamp := strings.ReplaceAll(strings.Replace(strings.ToUpper(text), " ", "T", 1), "/", "-")
	for _, layout := range []string{"2006-1-2T15:04:05", "2006-1-2T15:04"} {
		for _, suffix := range []string{"Z07:00", "Z0700", " Z07:00"} {
			if at, err := time.Parse(layout+suffix, stamp); err == nil {
				return at, nil
			}
		}
		reading, err := time.Parse(layout, stamp)
		if err == nil {
			return nextReading(wall(reading.Unix()), now, zone)
		}
		if bad, ok := errors.AsType[*time.ParseError](err); ok && strings.HasSuffix(bad.Message, "out of range") {
			return time.Time{}, fmt.Errorf("there is no such time%s; check it against the calendar", bad.Message)
		}
	}
	return time.Time{}, fmt.Errorf(`write a date and a time, such as "%s 09:00", or an offset in s, m, h, d or w, such as "20m"`,
		now.In(zone).AddDate(0, 0, 1).Format(time.DateOnly))
}

// nextReading returns when the zone's clocks next show a time, or skip it.
func nextReading(reading wall, now time.Time, zone *time.Location) (time.Time, error) {
	// Starting near the reading leaves out all the clock changes before it.
	after := time.Unix(int64(reading)-2*secondsPerDay, 0)
	if after.Before(now) {
		after = now
	}
	from := func(earliest wall) (wall, bool) { return reading, earliest <= reading }

	if at := (wallTimes{zone: zone, from: from, makesUp: true, repeats: true}).next(after); !at.IsZero() {
		return at, nil
	}
	return time.Time{}, errPast
}
