package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// The values of the holds tag.
const (
	holdsPath   = "path"
	holdsURL    = "url"
	holdsSecret = "secret"
	holdsPlace  = "place"  // a path, a URL or a checksum
	holdsPrice  = "price"  // a number that may be zero
	holdsPairs  = "pairs"  // a list of NAME=value
	holdsGrants = "grants" // the same, with secret values; a bare NAME is that variable of the gateway's
)

// key is the way from the top of the file to a value, in lower case.
type key []string

func (k key) child(name string) key { return append(slices.Clip(k), name) }

func (k key) String() string { return strings.Join(k, ".") }

// field is a key that one of the schema's structs accepts.
type field struct {
	name  string
	index int
	typ   reflect.Type
	holds string
}

func fieldsOf(section reflect.Type) []field {
	fields := make([]field, 0, section.NumField())
	for f := range section.Fields() {
		if name := f.Tag.Get("mapstructure"); name != "-" {
			fields = append(fields, field{name, f.Index[0], f.Type, f.Tag.Get("holds")})
		}
	}
	return fields
}

func namesOf(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}

func isTopKey(name string) bool {
	return slices.Contains(namesOf(fieldsOf(reflect.TypeFor[Config]())), name)
}

// eachValue visits every field under v that is not itself a section, in order.
func eachValue(v reflect.Value, at key, visit func(key, field, reflect.Value)) {
	for _, f := range fieldsOf(v.Type()) {
		switch value := v.Field(f.index); value.Kind() {
		case reflect.Struct:
			eachValue(value, at.child(f.name), visit)
		case reflect.Map:
			entries := entriesOf(value)
			for _, id := range slices.Sorted(maps.Keys(entries)) {
				eachValue(entries[id], at.child(f.name).child(printable(strings.ToLower(id))), visit)
			}
		default:
			visit(at.child(f.name), f, value)
		}
	}
}

func entriesOf(section reflect.Value) map[string]reflect.Value {
	entries := map[string]reflect.Value{}
	for id, entry := range section.Seq2() {
		entries[id.String()] = entry
	}
	return entries
}

// textsOf returns what a string or a list of them holds, and nothing for other values.
func textsOf(value reflect.Value) []string {
	if value.Kind() == reflect.String && value.Len() > 0 {
		return []string{value.String()}
	}
	list, _ := value.Interface().([]string)
	return list
}

// variableName spells a key or an id the way that a variable's name does.
func variableName(name string) string {
	return strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}
