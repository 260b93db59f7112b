package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
)

func TestSlotsAcrossClockChanges(t *testing.T) {
	const (
		newYork   = "America/New_York"
		spring    = "2027-03-14T00:45:00-05:00"
		autumn    = "2027-11-07T00:45:00-04:00"
		secondRun = "2027-11-07T01:10:00-05:00"
	)
	for name, c := range map[string]struct {
		spec      spec
		now, want string
	}{
		"a skipped time fires at the change":  {spec{Cron: "30 2 * * *", Zone: newYork}, spring, "03-14 03:00-0400, 03-15 02:30-0400"},
		"skipped times fire as one":           {spec{Cron: "0,30 2,3 * * *", Zone: newYork}, spring, "03-14 03:00-0400, 03-14 03:30-0400"},
		"hourly has nothing to make up":       {spec{Cron: "30 * * * *", Zone: newYork}, spring, "03-14 01:30-0500, 03-14 03:30-0400"},
		"a repeated time fires once":          {spec{Cron: "30 1 * * *", Zone: newYork}, autumn, "11-07 01:30-0400, 11-08 01:30-0500"},
		"also from inside the repeat":         {spec{Cron: "30 1 * * *", Zone: newYork}, secondRun, "11-08 01:30-0500"},
		"hourly fires in both":                {spec{Cron: "30 * * * *", Zone: newYork}, autumn, "11-07 01:30-0400, 11-07 01:30-0500"},
		"so does sub-hourly":                  {spec{Cron: "*/30 1 * * *", Zone: newYork}, autumn, "11-07 01:00-0400, 11-07 01:30-0400, 11-07 01:00-0500"},
		"an interval is elapsed time":         {spec{Every: "2h", Zone: newYork}, autumn, "11-07 01:45-0500, 11-07 03:45-0500"},
		"once, in the skipped hour":           {spec{At: "2027-03-14 02:30", Zone: newYork}, monday, "03-14 03:00-0400, none"},
		"once, in the repeated hour":          {spec{At: "2027-11-07 01:30", Zone: newYork}, monday, "11-07 01:30-0400, none"},
		"once, when only the repeat is ahead": {spec{At: "2027-11-07 01:30", Zone: newYork}, "2027-11-07T01:40:00-04:00", "11-07 01:30-0500, none"},
		"a skipped midnight":                  {spec{Cron: "@daily", Zone: "America/Santiago"}, "2024-09-07T12:00:00Z", "09-08 01:00-0300, 09-09 00:00-0300"},
		"half an hour skipped":                {spec{Cron: "15 2 * * *", Zone: "Australia/Lord_Howe"}, "2024-10-05T00:00:00Z", "10-06 02:30+1100, 10-07 02:15+1100"},
		"a skipped day":                       {spec{Cron: "0 9 * * *", Zone: "Pacific/Apia"}, "2011-12-29T12:00:00-10:00", "12-31 00:00+1400, 12-31 09:00+1400"},
		"the end of a far leap year":          {spec{Cron: "0 9 1 1 *"}, "2040-12-31T12:00:00Z", "01-01 09:00+0100"},
		"eight years to 29 February":          {spec{Cron: "0 9 29 2 *"}, "2096-02-29T12:00:00Z", "02-29 09:00+0100"},
	} {
		at := instant(t, c.now)
		s := stored(t, c.spec, at)

		for want := range strings.SplitSeq(c.want, ", ") {
			got := "none"
			if at = s.Next(at); !at.IsZero() {
				got = at.In(s.Location()).Format("01-02 15:04-0700")
			}
			require.Equal(t, want, got, name)
		}
	}
}

func TestAnIntervalDoesNotDrift(t *testing.T) {
	now := instant(t, monday).Add(123 * time.Nanosecond)
	s := stored(t, spec{Every: "7s"}, now)

	require.Equal(t, now.Add(7*time.Second), s.Next(now.Add(-time.Hour)))
	require.Equal(t, now.Add(7e8*time.Second), s.Next(now.Add((7e8-3)*time.Second)))
}

func TestDueAfterAYearAway(t *testing.T) {
	start := instant(t, monday)
	now := start.Add(365*24*time.Hour + time.Millisecond)
	last := now.Truncate(time.Second)
	july := instant(t, "2027-07-31T23:59:59+02:00")

	for s, want := range map[spec]struct {
		count  int
		newest []time.Time
	}{
		{At: "1h"}:            {1, []time.Time{start.Add(time.Hour)}},
		{At: "400d"}:          {0, nil},
		{Every: "1s"}:         {365 * 24 * 3600, []time.Time{last.Add(-time.Second), last}},
		{Cron: "0 9 * * *"}:   {365, []time.Time{last.Add(-24 * time.Hour), last}},
		{Cron: "* * * * * *"}: {schedule.DueMax, []time.Time{last.Add(-time.Second), last}},
		{Cron: "* * * * 7 *"}: {schedule.DueMax, []time.Time{july.Add(-time.Second), july}},
	} {
		parsed := stored(t, s, start)
		count, newest := parsed.Due(parsed.Next(start), now, 2)
		require.Equal(t, want.count, count, "%+v", s)
		require.Equal(t, want.newest, newest, "%+v", s)
	}
}

func BenchmarkSchedule(b *testing.B) {
	now := instant(b, monday)
	for name, s := range map[string]spec{
		"interval": {Every: "1h"}, "weekdays": {Cron: "0 9 * * mon-fri"}, "seconds": {Cron: "* * * * * *"}, "leap day": {Cron: "0 0 29 2 *"},
	} {
		parsed := stored(b, s, now)
		b.Run(name+"/next", func(b *testing.B) {
			for b.Loop() {
				parsed.Next(now)
			}
		})
		b.Run(name+"/due after a year", func(b *testing.B) {
			for b.Loop() {
				parsed.Due(now, now.AddDate(1, 0, 0), 10)
			}
		})
	}
}
