package config

import (
	"cmp"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zone files.
	"unicode"
)

const (
	zoneBytesMax = 64
	hostZoneLink = "/etc/localtime"
	zoneRemedy   = "write Area/City, such as America/New_York or Asia/Shanghai, or UTC"
)

// LoadZone returns the IANA time zone of that name, in any letter case. Its
// error has a cause and a remedy, and does not quote the name.
func LoadZone(name string) (*time.Location, error) {
	zone, cause := findZone(name)
	if zone == nil {
		return nil, errors.New(cause + "; " + zoneRemedy)
	}
	return zone, nil
}

func findZone(name string) (zone *time.Location, cause string) {
	const unknown = "is not an IANA time zone"
	lower := strings.ToLower(name)

	switch {
	case lower == "local" || lower == "localtime":
		return nil, "would mean another zone on each machine"
	case lower == "est" || lower == "mst" || lower == "hst":
		// These do load, as fixed offsets.
	case len(name) > zoneBytesMax || name != path.Clean(name):
		return nil, unknown
	default:
		for _, spelling := range []string{name, spellZone(lower), strings.ToUpper(name)} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				return zone, ""
			}
		}
	}

	if len(name) <= len("CEST") && strings.HasSuffix(lower, "t") {
		return nil, "is an abbreviation, which can mean several zones and says nothing of daylight saving"
	}
	return nil, unknown
}

// spellZone gives a name in lower case the capitals that nearly all zones have.
func spellZone(lower string) string {
	var spelled strings.Builder
	for rest := lower; rest != ""; {
		end := strings.IndexAny(rest, "/_-+")
		if end < 0 {
			end = len(rest)
		}
		word, separator := rest[:end], rest[end:min(end+1, len(rest))]
		rest = rest[end+len(separator):]

		switch {
		case slices.Contains([]string{"us", "utc", "gmt"}, word):
			word = strings.ToUpper(word)
		case word != "" && !slices.Contains([]string{"of", "es", "au"}, word):
			word = string(unicode.ToUpper(rune(word[0]))) + word[1:]
		}
		spelled.WriteString(word + separator)
	}
	return spelled.String()
}

func (r *report) zone(name string) string {
	zone, cause := findZone(cmp.Or(name, "UTC"))
	if zone == nil {
		r.add(key{"timezone"}, cause, zoneRemedy)
		return name
	}
	return zone.String()
}

// hostZone returns the machine's zone, or "" if it has no IANA name.
func (env environment) hostZone() string {
	linked, _ := os.Readlink(hostZoneLink) // A copy of a zone's file does not hold its name.

	for _, name := range []string{strings.TrimPrefix(env["TZ"], ":"), linked} {
		if _, below, isPath := strings.Cut(name, "zoneinfo/"); isPath {
			name = below
		}
		// The Etc zones count hours west, as a TZ such as CST-8 does.
		if fixed := regexp.MustCompile(`^[A-Za-z]{3,}\+?(-?\d\d?)$`).FindStringSubmatch(name); fixed != nil {
			name = strings.Replace("Etc/GMT+"+fixed[1], "+-", "-", 1)
		}
		if zone, _ := findZone(name); zone != nil {
			return zone.String()
		}
	}
	return ""
}
