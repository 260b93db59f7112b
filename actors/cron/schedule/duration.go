package schedule

import (
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	day      = 24 * time.Hour
	shortest = time.Second
	horizon  = 36525 * day // 100 years
)

var (
	errDuration = errors.New("write numbers with the units s, m, h, d or w, such as 90s, 1h30m or 2d; for months and years, use a date or cron")
	errTooFar   = errors.New("it is more than 100 years away; choose something sooner")
)

// ParseDuration reads Go's durations, and also days, weeks and units in words.
func ParseDuration(text string) (time.Duration, error) {
	var total time.Duration
	for {
		var number, name string
		number, text = cutWhile(text, func(c rune) bool { return c == '.' || '0' <= c && c <= '9' })
		name, text = cutWhile(text, unicode.IsLetter)

		amount, err := strconv.ParseFloat(number, 64)
		unit := unitOf(name)
		switch {
		case err != nil || unit == 0:
			return 0, errDuration
		case amount*float64(unit) > float64(horizon-total):
			return 0, errTooFar
		}

		// A float holds too few digits for years in nanoseconds, so only the fraction is one.
		whole := time.Duration(amount)
		total += whole*unit + time.Duration((amount-float64(whole))*float64(unit)+0.5)
		if text == "" {
			return total, nil
		}
	}
}

// cutWhile drops the spaces after the head.
func cutWhile(text string, belongs func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, belongs)
	return text[:len(text)-len(rest)], strings.TrimLeft(rest, " ")
}

func unitOf(name string) time.Duration {
	if name == "M" {
		return 0 // It may mean months.
	}
	switch strings.ToLower(name) {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds", "秒", "秒钟":
		return time.Second
	case "m", "min", "mins", "minute", "minutes", "分", "分钟":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours", "小时", "个小时":
		return time.Hour
	case "d", "day", "days", "天":
		return day
	case "w", "week", "weeks", "周":
		return 7 * day
	}
	return 0
}
