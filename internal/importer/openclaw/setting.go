package openclaw

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	scalar kind = iota
	object
	list
)

// Setting is a value in the config. It remembers whether it was read, so that all the rest can be
// listed, and whether it was read as what it is not. A nil Setting is one that is not set.
type Setting struct {
	Path string

	kind   kind
	text   string
	fields map[string]*Setting
	items  []*Setting

	read   bool
	wanted string // what it should have been
}

func (s *Setting) is(k kind, name string) bool {
	if s != nil && s.kind != k {
		s.wanted = name
	}
	return s != nil && s.kind == k
}

// IsObject reports whether it has keys, for a setting that has two forms.
func (s *Setting) IsObject() bool { return s != nil && s.kind == object }

// At returns the setting below it that some keys lead to.
func (s *Setting) At(keys ...string) *Setting {
	for _, key := range keys {
		if !s.is(object, "an object") {
			return nil
		}
		s = s.fields[key]
	}
	return s
}

// Keys returns an object's, sorted.
func (s *Setting) Keys() []string {
	if !s.is(object, "an object") {
		return nil
	}
	return slices.Sorted(maps.Keys(s.fields))
}

// Items returns a list's.
func (s *Setting) Items() []*Setting {
	if !s.is(list, "a list") {
		return nil
	}
	s.read = s.read || len(s.items) == 0
	return s.items
}

// Text returns a string, or a number digit for digit.
func (s *Setting) Text() string {
	if !s.is(scalar, "a single value") {
		return ""
	}
	s.read = true
	return s.text
}

// Texts returns a list of those.
func (s *Setting) Texts() []string {
	var texts []string
	for _, item := range s.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Choice returns its text, which must be one of some. If it is not set, that is the first.
func (s *Setting) Choice(choices ...string) string {
	if s == nil {
		return choices[0]
	}
	if !slices.Contains(choices, s.Text()) {
		s.wanted = "one of " + strings.Join(choices, ", ")
	}
	return s.text
}

// Off reports whether it is set to false.
func (s *Setting) Off() bool { return s.Choice("true", "false") == "false" }

// Number returns zero if it is not set.
func (s *Setting) Number() float64 {
	if n, err := strconv.ParseInt(s.Text(), 0, 64); err == nil { // JSON5 has hexadecimal ones.
		return float64(n)
	}
	n, err := strconv.ParseFloat(s.Text(), 64)
	if s != nil && err != nil {
		s.wanted = "a number"
	}
	return n
}

// Settle counts it as read, with all below it.
func (s *Setting) Settle() {
	if s != nil {
		s.read = true
	}
}

func (s *Setting) children() []*Setting {
	children := slices.Clone(s.items)
	for _, key := range slices.Sorted(maps.Keys(s.fields)) {
		children = append(children, s.fields[key])
	}
	return children
}

// Unread returns the paths of the largest parts of which nothing was read.
func (s *Setting) Unread() []string {
	unread, _ := s.unread()
	return unread
}

func (s *Setting) unread() (paths []string, touched bool) {
	if s.read {
		return nil, true
	}
	for _, child := range s.children() {
		below, some := child.unread()
		paths, touched = append(paths, below...), touched || some
	}
	if !touched && s.Path != "" && (s.kind != object || len(paths) > 0) { // An empty list may mean "none".
		return []string{s.Path}, false
	}
	return paths, touched
}

func (s *Setting) mistakes() error {
	if s.wanted != "" {
		return fmt.Errorf("%s is not %s", s.Path, s.wanted)
	}
	var all []error
	for _, child := range s.children() {
		all = append(all, child.mistakes())
	}
	return errors.Join(all...)
}

// CheckConfig refuses a config in which something that was read had the wrong form. Such a
// setting reads as unset, which for a restriction would mean more access.
func (s *Source) CheckConfig() error {
	if err := s.Config.mistakes(); err != nil {
		return damaged(s.File, err)
	}
	return nil
}

// name gives each setting its path, once the includes are in place.
func (s *Setting) name(path string) {
	s.Path = path
	for key, field := range s.fields {
		field.name(strings.TrimPrefix(path+"."+key, "."))
	}
	for i, item := range s.items {
		item.name(fmt.Sprintf("%s[%d]", path, i))
	}
}

// merge lays another over it. Objects merge key by key, and lists join.
func (s *Setting) merge(over *Setting) *Setting {
	switch {
	case s == nil || over == nil || s.kind != over.kind || s.kind == scalar:
		return over
	case s.kind == list:
		s.items = append(s.items, over.items...)
	}
	for key, field := range over.fields {
		s.fields[key] = s.fields[key].merge(field)
	}
	return s
}
