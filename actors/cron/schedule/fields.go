package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	monthNames   = "january february march april may june july august september october november december"
	weekdayNames = "sunday monday tuesday wednesday thursday friday saturday"
	lateSunday   = 7
)

// field is one column of a cron line.
type field struct {
	name      string
	low, high int
	names     string // of the values from low up
}

// parseExpression takes a line in lower case.
func parseExpression(line string) (expression, error) {
	words := strings.Fields(expand(line))
	switch {
	case strings.HasPrefix(line, "@every"):
		return expression{}, errors.New("give an interval as every, not as cron")
	case strings.Contains(line, "tz="):
		return expression{}, errors.New("give the zone as tz, not inside the expression")
	case len(words) == 1 && line[0] == '@':
		return expression{}, errors.New("the short forms are @hourly, @daily, @weekly, @monthly and @yearly")
	case len(words) == 5:
		words = slices.Insert(words, 0, "0")
	case len(words) != 6:
		return expression{}, fmt.Errorf(`it has %d fields; write minute, hour, day of month, month and day of week, such as "0 9 * * 1-5", `+
			"with seconds before them if needed", len(words))
	}

	var sets [6]set
	for i, f := range [...]field{
		{"second", 0, 59, ""}, {"minute", 0, 59, ""}, {"hour", 0, 23, ""},
		{"day of month", 1, 31, ""}, {"month", 1, 12, monthNames}, {"day of week", 0, 6, weekdayNames},
	} {
		for item := range strings.SplitSeq(words[i], ",") {
			members, err := f.parse(item)
			if err != nil {
				return expression{}, fmt.Errorf("the %s %w", f.name, err)
			}
			sets[i] |= members
		}
	}

	open := func(word string) bool { return word == "*" || word == "?" || word == "*/1" }
	return expression{
		seconds: sets[0], minutes: sets[1], hours: sets[2], days: sets[3], months: sets[4], weekdays: sets[5],
		eitherDay: !open(words[3]) && !open(words[5]),
		subHourly: words[1][0] == '*' && sets[1] != 1,
	}, nil
}

func expand(line string) string {
	switch line {
	case "@hourly":
		return "0 * * * *"
	case "@daily", "@midnight":
		return "0 0 * * *"
	case "@weekly":
		return "0 0 * * 0"
	case "@monthly":
		return "0 0 1 * *"
	case "@yearly", "@annually":
		return "0 0 1 1 *"
	}
	return line
}

// parse reads one item of a list.
func (f field) parse(item string) (set, error) {
	if item == "l" && f.high == 31 {
		return 1 << lastDay, nil
	}
	span, stepText, stepped := strings.Cut(item, "/")
	low, high, err := f.span(span, stepped)
	if err != nil {
		return 0, err
	}

	step, size := 1, f.high-f.low+1
	if stepped {
		if step, err = strconv.Atoi(stepText); err != nil || step < 1 || step > size {
			return 0, fmt.Errorf("step %q is not from 1 to %d; for a longer interval, use every", stepText, size)
		}
	}

	var members set
	for n := low; n <= high; n += step {
		members |= 1 << n
	}
	if f.names == weekdayNames && members.has(lateSunday) {
		members = members&^(1<<lateSunday) | 1
	}
	return members, nil
}

func (f field) span(text string, stepped bool) (low, high int, err error) {
	if text == "*" || text == "?" {
		return f.low, f.high, nil
	}
	from, to, ranged := strings.Cut(text, "-")
	low, err = f.value(from)
	switch {
	case err != nil:
		return 0, 0, err
	case !ranged && stepped:
		return low, max(low, f.high), nil
	case !ranged:
		return low, low, nil
	}

	if high, err = f.value(to); err != nil {
		return 0, 0, err
	}
	if f.names == weekdayNames && high == 0 && low > 0 {
		high = lateSunday
	}
	if high < low {
		return 0, 0, fmt.Errorf("range %q runs backwards; write %d-%d,%d-%d", text, low, max(low, f.high), f.low, high)
	}
	return low, high, nil
}

func (f field) value(text string) (int, error) {
	high := f.high
	if f.names == weekdayNames {
		high = lateSunday
	}
	if n, err := strconv.Atoi(text); err == nil && f.low <= n && n <= high {
		return n, nil
	}

	n := f.low
	for name := range strings.FieldsSeq(f.names) {
		if len(text) >= 3 && strings.HasPrefix(name, text) {
			return n, nil
		}
		n++
	}
	if f.names != "" {
		return 0, fmt.Errorf("%q is not a number from %d to %d or a name such as %s", text, f.low, high, f.names[:3])
	}
	return 0, fmt.Errorf("%q is not a number from %d to %d", text, f.low, high)
}
