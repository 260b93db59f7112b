package schedule

import (
	"math/bits"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	everyHour     = 1<<24 - 1
	lastDay       = 0 // stands for L among the days of the month
	// searchYears spans the longest wait for a 29 February, which is around 2100.
	searchYears = 8
)

// set holds numbers from 0 to 63.
type set uint64

func (s set) has(n int) bool { return s>>n&1 == 1 }

// from returns the least member that is n or more, or 64.
func (s set) from(n int) int { return bits.TrailingZeros64(uint64(s) >> n << n) }

// expression is a parsed cron line.
type expression struct {
	seconds, minutes, hours, days, months, weekdays set

	eitherDay bool // days and weekdays were both given, so one of them is enough
	subHourly bool // the minutes are * or */n
}

func (e expression) in(zone *time.Location) wallTimes {
	hourly := e.hours == everyHour
	return wallTimes{zone: zone, from: e.from, makesUp: !hourly, repeats: hourly || e.subHourly}
}

// from returns the first match at or after a wall time.
func (e expression) from(earliest wall) (_ wall, ok bool) {
	t := time.Unix(int64(earliest), 0).UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()

	for lastYear := year + searchYears; year <= lastYear; {
		for days := e.daysOf(year, month); days.from(day) < 64; day++ {
			if !days.has(day) {
				day, hour, minute, second = days.from(day), 0, 0, 0
			}
			if clock, ok := e.clockFrom(hour, minute, second); ok {
				return wall(time.Date(year, month, day, 0, 0, clock, 0, time.UTC).Unix()), true
			}
			hour, minute, second = 0, 0, 0
		}

		day, hour, minute, second = 1, 0, 0, 0
		if month++; month > time.December {
			year, month = year+1, time.January
		}
	}
	return 0, false
}

// daysOf returns the days of a month that match.
func (e expression) daysOf(year int, month time.Month) set {
	if !e.months.has(int(month)) {
		return 0
	}
	eve := time.Date(year, month, 0, 0, 0, 0, 0, time.UTC)
	length := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	all := set(1)<<(length+1) - 2

	byDate := e.days
	if e.days.has(lastDay) {
		byDate |= 1 << length
	}
	const sixWeeks = 1 | 1<<7 | 1<<14 | 1<<21 | 1<<28 | 1<<35
	byWeekday := e.weekdays * sixWeeks >> eve.Weekday()

	if e.eitherDay {
		return all & (byDate | byWeekday)
	}
	return all & byDate & byWeekday
}

// clockFrom returns the first match in the rest of a day, as seconds from its start.
func (e expression) clockFrom(hour, minute, second int) (_ int, ok bool) {
	for {
		if !e.hours.has(hour) {
			hour, minute, second = e.hours.from(hour), 0, 0
		}
		if !e.minutes.has(minute) {
			minute, second = e.minutes.from(minute), 0
		}
		second = e.seconds.from(second)

		switch {
		case hour > 23:
			return 0, false
		case minute > 59:
			hour, minute, second = hour+1, 0, 0
		case second > 59:
			minute, second = minute+1, 0
		default:
			return (hour*60+minute)*60 + second, true
		}
	}
}
