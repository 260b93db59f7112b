// Package paths compares and shows the names of files. It does no I/O.
package paths

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Below returns the way from base to path, and whether that stays inside base.
func Below(base, path string) (name string, inside bool) {
	name, err := filepath.Rel(base, path)
	return name, err == nil && filepath.IsLocal(name)
}

// Spelling returns how a folder with these sorted names spells one, in any letter
// case, or "". The usual spelling comes first.
func Spelling(names []string, name string) string {
	if _, found := slices.BinarySearch(names, name); found {
		return name
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

// OneLine quotes a name if it could pass for more than one entry of a list.
func OneLine(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
