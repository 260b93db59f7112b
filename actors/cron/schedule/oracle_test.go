package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/internal/race"
)

// column is a field's text, and the values that it means.
type column struct {
	text   string
	values []int
}

// randomColumn leans towards a value, so that jobs land on the clock change.
func randomColumn(r *rand.Rand, low, high, near, starsInTen int) column {
	text, from, to, step := "*", low, high, 1
	switch kind := r.IntN(4); {
	case r.IntN(10) < starsInTen:
	case kind == 0:
		step = 2 + r.IntN(high/2)
		text = fmt.Sprint("*/", step)
	case kind == 1:
		from, to = low+r.IntN(near-low+1), near+r.IntN(high-near+1)
		text = fmt.Sprint(from, "-", to)
	default:
		values := []int{min(max(near+r.IntN(3)-1, low), high), low + r.IntN(high-low+1)}
		return column{fmt.Sprint(values[0], ",", values[1]), values}
	}

	c := column{text: text}
	for n := from; n <= to; n += step {
		c.values = append(c.values, n)
	}
	return c
}

type job struct{ minute, hour, day, month, weekday column }

func (j job) matches(clock time.Time) bool {
	if !slices.Contains(j.minute.values, clock.Minute()) || !slices.Contains(j.hour.values, clock.Hour()) {
		return false
	}
	_, month, day := clock.Date()
	byDate, byWeekday := slices.Contains(j.day.values, day), slices.Contains(j.weekday.values, int(clock.Weekday()))
	onDay := byDate && byWeekday || (byDate || byWeekday) && j.day.text != "*" && j.weekday.text != "*"
	return onDay && slices.Contains(j.month.values, int(month))
}

// watch looks at the clock once a minute, and notes when the job is due.
func (j job) watch(zone *time.Location, from, to time.Time) (slots []time.Time) {
	read := func(at time.Time) time.Time {
		_, offset := at.In(zone).Zone()
		return at.Add(time.Duration(offset) * time.Second)
	}
	hourly := len(j.hour.values) == 24
	repeats := hourly || strings.HasPrefix(j.minute.text, "*")

	latest := read(from).Add(-time.Minute)
	for at := from; !at.After(to); at = at.Add(time.Minute) {
		clock := read(at)
		due := repeats && j.matches(clock)
		for latest.Before(clock) {
			latest = latest.Add(time.Minute)
			due = due || !hourly && j.matches(latest)
		}
		if due {
			slots = append(slots, at)
		}
	}
	return slots
}

func TestCronAgreesWithWatchingTheClock(t *testing.T) {
	changes := [][2]string{
		{"America/New_York", "2027-03-14T07:00:00Z"}, {"America/New_York", "2027-11-07T06:00:00Z"},
		{"Europe/Berlin", "2044-03-27T01:00:00Z"}, {"Europe/Berlin", "2044-10-30T01:00:00Z"},
		{"America/Santiago", "2024-04-07T03:00:00Z"}, {"America/Santiago", "2024-09-08T04:00:00Z"},
		{"Australia/Lord_Howe", "2024-04-06T15:00:00Z"}, {"Australia/Lord_Howe", "2024-10-05T15:30:00Z"},
		{"Antarctica/Troll", "2024-10-27T01:00:00Z"}, {"Pacific/Apia", "2011-12-30T10:00:00Z"},
		{"Asia/Kathmandu", "2028-02-29T00:00:00Z"}, {"Australia/Sydney", "2040-12-31T00:00:00Z"},
	}
	for seed := range race.Either[uint64](1200, 60) {
		r, change := rand.New(rand.NewPCG(seed, 0)), changes[int(seed)%len(changes)]
		zone, err := time.LoadLocation(change[0])
		require.NoError(t, err)
		middle := instant(t, change[1])
		from, to, near := middle.Add(-30*time.Hour), middle.Add(30*time.Hour), middle.In(zone)

		j := job{
			randomColumn(r, 0, 59, near.Minute(), 1), randomColumn(r, 0, 23, near.Hour(), 2), randomColumn(r, 1, 31, near.Day(), 6),
			randomColumn(r, 1, 12, int(near.Month()), 8), randomColumn(r, 0, 6, int(near.Weekday()), 6),
		}
		line := strings.Join([]string{j.minute.text, j.hour.text, j.day.text, j.month.text, j.weekday.text}, " ")
		about := fmt.Sprintf("seed %d: %q around %v", seed, line, change)
		s, want := schedule.Schedule{Cron: line, Zone: change[0]}, j.watch(zone, from, to)

		count, newest := s.Due(from, to, schedule.DueMax)
		require.Equal(t, min(len(want), schedule.DueMax), count, about)
		require.Equal(t, want[len(want)-count:], newest, about)

		for range 20 {
			after := middle.Add(time.Duration(r.Int64N(int64(6*time.Hour))) - 3*time.Hour)
			if i := slices.IndexFunc(want, after.Before); i >= 0 {
				require.Equal(t, want[i], s.Next(after), "%s, after %s", about, after)
			}
		}
	}
}
