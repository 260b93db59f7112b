package config

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Each check reports a bad value, and returns a good one in its usual form.

func oneOf[S ~string](r *report, at key, value S, options ...S) S {
	names := make([]string, len(options))
	for i, option := range options {
		if strings.EqualFold(string(value), string(option)) {
			return option
		}
		names[i] = string(option)
	}
	r.add(at, "unknown value", suggest(strings.ToLower(string(value)), names))
	return value
}

func positive[N ~int | ~int64 | ~float64](r *report, at key, value, otherwise N) N {
	if value < 0 {
		r.add(at, "is negative", "make it more than zero, or leave it out")
	}
	return cmp.Or(value, otherwise)
}

func (r *report) path(at key, path string) string {
	absolute, err := filepath.Abs(path)
	switch {
	case path == "":
		r.add(at, "is missing", "name a folder")
	case strings.HasPrefix(path, "~"):
		r.add(at, "only Load expands ~", "write the full path")
	case err != nil:
		r.add(at, err.Error(), "write the full path")
	}
	return absolute
}

func (r *report) listen(address string) string {
	address = cmp.Or(address, listenDefault)

	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil || strings.ContainsAny(host, " /@?#") {
		r.add(key{"listen"}, "is not a host and a port up to 65535", "write it like "+listenDefault)
	}
	return address
}

// url lets an empty address pass.
func (r *report) url(at key, address string) string {
	if address == "" {
		return ""
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		r.add(at, "is not a web address", "write it in full, starting with https:// or http://")
	}
	return strings.TrimRight(address, "/")
}

// credential refuses what cannot travel in a header.
func (r *report) credential(at key, secret string) {
	if strings.ContainsFunc(secret, func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) }) {
		r.add(at, "holds a space, a line break or an invisible character", "paste it again, alone")
	}
}

func (r *report) pairs(at key, pairs []string) []string {
	for _, pair := range pairs {
		if name, _, found := strings.Cut(pair, "="); !found || !isVariableName(strings.ReplaceAll(name, "-", "_")) {
			r.add(at, "an item is not NAME=value, or names a variable that is not set", "write NAME=value, or export the variable")
		}
	}
	return slices.Clone(pairs)
}

const hostRemedy = "write it like wiki.lan or 192.168.1.5:8080"

func isNoHost(text string) bool { return strings.ContainsAny(text, "/*@ ") }
