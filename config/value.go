package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// converter turns the settings of one source into values of their fields'
// types, and reports those that it cannot.
type converter struct {
	env    environment
	dir    string // where a relative path starts
	report *report
	// literal leaves paths as they are written.
	literal bool
}

// convert returns the value of s, or nil if it is empty or reported as bad.
func (c converter) convert(s setting) any {
	text := strings.TrimSpace(s.text)

	switch typ := s.field.typ; {
	case hasCurlyQuotes(text) || hasCurlyQuotes(s.items...):
		c.report.add(s.key, "is in curly quotes", `use straight ones: "`)
	case typ.Kind() == reflect.Slice:
		return c.list(s, text)
	case text == "" && s.key.String() == tokenPath:
		c.report.add(s.key, "is empty", tokenRemedy)
	case text == "":
	case typ == reflect.TypeFor[time.Duration]():
		return c.duration(s.key, text)
	case typ.Kind() == reflect.Int:
		if n, err := strconv.Atoi(strings.ReplaceAll(text, "_", "")); err == nil && n > 0 {
			return n
		}
		c.report.add(s.key, "not a valid number", "write "+describe(typ))
	case typ.Kind() == reflect.Float64, s.field.holds == holdsPrice:
		return c.amount(s, text)
	case typ == reflect.TypeFor[*bool](), typ.Kind() == reflect.Bool:
		return c.boolean(s.key, text)
	case s.field.holds == holdsPath, s.field.holds == holdsPlace && isPath(text):
		return c.path(s.key, text)
	default:
		return text
	}
	return nil
}

// list splits at commas too, unless an item may hold one.
func (c converter) list(s setting, text string) []string {
	items := append(s.items, text)
	switch s.field.holds {
	case holdsPath:
		var paths []string
		for _, item := range slices.DeleteFunc(items, isBlank) {
			if path, ok := c.path(s.key, item).(string); ok {
				paths = append(paths, path)
			}
		}
		return paths
	case holdsPairs:
		return slices.DeleteFunc(items, isBlank)
	case holdsGrants:
		var grants []string
		for _, item := range items {
			if strings.Contains(item, "=") {
				grants = append(grants, item)
				continue
			}
			for _, name := range splitList([]string{item}) {
				if value := c.env[name]; !isBlank(value) {
					name += "=" + value
				}
				grants = append(grants, name)
			}
		}
		return grants
	}
	return splitList(items)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// amount refuses zero for a cap, where it would mean that there is none.
func (c converter) amount(s setting, text string) any {
	n, err := strconv.ParseFloat(strings.TrimPrefix(strings.ReplaceAll(text, "_", ""), "$"), 64)
	if err == nil && n < 1e9 && (n > 0 || n == 0 && s.field.holds == holdsPrice) {
		return n
	}
	c.report.add(s.key, "not a valid amount", "write "+describe(s.field.typ))
	return nil
}

// duration refuses zero, which Resolve would take for "use the default".
func (c converter) duration(at key, text string) any {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		c.report.add(at, "a number alone is not a duration", "add a unit, as in 30s, 5m or 2h")
		return nil
	}
	text = strings.ToLower(text)
	if at[0] == "retention" && strings.HasSuffix(text, "m") { // What a slip here deletes is gone for good.
		c.report.add(at, "m would mean minutes, and not months", "write days, as in 180d, or else hours or seconds")
		return nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 32); err == nil {
		text = fmt.Sprint(24*days, "h")
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		c.report.add(at, "not a valid duration", "write "+describe(reflect.TypeOf(d)))
		return nil
	}
	return d
}

func (c converter) boolean(at key, text string) any {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	c.report.add(at, "neither true nor false", "write one of the two")
	return nil
}

func (c converter) path(at key, text string) any {
	if c.literal {
		return text
	}
	path, err := c.env.absolute(text, c.dir)
	if err != nil {
		c.report.add(at, err.Error(), "write the full path")
		return nil
	}
	return path
}

// absolute expands a leading ~ and starts a relative path at dir.
func (env environment) absolute(path, dir string) (string, error) {
	first, rest, _ := strings.Cut(path, "/")
	switch {
	case first == "~" && env["HOME"] == "":
		return "", errNoHome
	case first == "~":
		path = filepath.Join(env["HOME"], rest)
	case strings.HasPrefix(first, "~"):
		return "", errOtherHome
	case !filepath.IsAbs(path):
		path = filepath.Join(dir, path)
	}
	return filepath.Abs(path)
}

func splitList(texts []string) []string {
	var items []string
	for _, text := range texts {
		for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '，' }) {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

func hasCurlyQuotes(texts ...string) bool {
	for _, text := range texts {
		if strings.IndexAny(text, "“”‘’„") == 0 {
			return true
		}
	}
	return false
}

func describe(typ reflect.Type) string {
	switch {
	case typ == reflect.TypeFor[time.Duration]():
		return "a duration above zero in ms, s, m, h or d, such as 90s"
	case typ == reflect.TypeFor[*bool](), typ.Kind() == reflect.Bool:
		return "true or false"
	case typ.Kind() == reflect.Float64:
		return "US dollars above zero, with a point for the cents, such as 2.50"
	case typ == reflect.TypeFor[*float64]():
		return "US dollars for a million tokens, with a point for the cents, such as 2.50"
	case typ.Kind() == reflect.Int:
		return "a whole number above zero"
	case typ.Kind() == reflect.Slice:
		return "a list, such as [123, 456]"
	default:
		return "one value, in quotes if it starts with [ or {"
	}
}
