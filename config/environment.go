package config

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
)

const variablePrefix = "HOLDFAST_"

// environment is the process's variables, by name.
type environment map[string]string

func readEnvironment() environment {
	env := environment{}
	for _, assignment := range os.Environ() {
		name, value, _ := strings.Cut(assignment, "=")
		env[name] = value
	}
	return env
}

// forTools returns the variables that a command may inherit. It is an
// allowlist because there is no telling which of the others are secrets.
func (env environment) forTools() []string {
	allowed := []string{"HOME", "LANG", "LANGUAGE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"}

	var kept []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if slices.Contains(allowed, name) || strings.HasPrefix(name, "LC_") {
			kept = append(kept, name+"="+env[name])
		}
	}
	return kept
}

// overrides returns the settings that HOLDFAST_ variables make.
func (env environment) overrides(doc *document) []setting {
	var settings []setting
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		name, ours := strings.CutPrefix(variable, variablePrefix)
		if !ours {
			continue
		}

		at, f, found := findKey(name, reflect.TypeFor[Config]())
		switch {
		case !found:
			reportStray(variable, doc)
		case env[variable] == "" && at.String() != tokenPath:
			// Compose files and unit files pass on unset variables as empty ones.
		default:
			at = spellAsInFile(at, variable, doc)
			doc.report.sources[at.String()] = variable
			settings = append(settings, setting{key: at, field: f, text: env[variable]})
		}
	}
	return settings
}

// findKey returns the key within section that name spells.
func findKey(name string, section reflect.Type) (key, field, bool) {
	for _, f := range fieldsOf(section) {
		rest, within := strings.CutPrefix(name, variableName(f.name)+"_")

		switch kind := f.typ.Kind(); {
		case kind == reflect.Struct && within:
			at, leaf, found := findKey(rest, f.typ)
			return append(key{f.name}, at...), leaf, found
		case kind == reflect.Map && within:
			for _, leaf := range fieldsOf(f.typ.Elem()) {
				if id, ok := strings.CutSuffix(rest, "_"+variableName(leaf.name)); ok {
					return key{f.name, printable(strings.ToLower(id)), leaf.name}, leaf, true
				}
			}
		case kind != reflect.Struct && kind != reflect.Map && name == variableName(f.name):
			return key{f.name}, f, true
		}
	}
	return nil, field{}, false
}

// spellAsInFile gives a key the id of the file's entry, which may have a dash
// where the variable has an underscore.
func spellAsInFile(at key, variable string, doc *document) key {
	if len(at) != 3 {
		return at
	}

	var matches []key
	for _, entry := range doc.entries {
		if entry[0] == at[0] && variableName(entry[1]) == variableName(at[1]) {
			matches = append(matches, entry)
		}
	}
	if len(matches) == 0 {
		return at
	}
	if len(matches) > 1 {
		doc.report.note(at, variable, "could mean "+matches[0].String()+" or "+matches[1].String(), "rename one of them")
	}
	return matches[0].child(at[2])
}

// reportStray reports a variable that sets no key, if it looks meant to.
// Others pass, since Kubernetes, for one, sets HOLDFAST_PORT unasked.
func reportStray(variable string, doc *document) {
	for _, s := range doc.settings {
		if strings.Contains(s.text+strings.Join(s.items, ""), "${"+variable+"}") {
			return
		}
	}

	for _, f := range fieldsOf(reflect.TypeFor[Config]()) {
		own := variablePrefix + variableName(f.name)
		options := []string{own}
		if strings.HasPrefix(variable, own+"_") {
			options = variablesOf(f, own, variable)
		} else if editDistance(variable, own) > 1 || f.typ.Kind() != reflect.String {
			continue
		}
		doc.report.note(nil, printable(variable), "this variable sets no key", suggest(variable, options))
		return
	}
}

// variablesOf lists the variables under a top-level field. For a map, it takes
// the id from the stray variable.
func variablesOf(f field, prefix, stray string) []string {
	section := f.typ
	if section.Kind() == reflect.Map {
		id, _, _ := strings.Cut(strings.TrimPrefix(stray, prefix+"_"), "_")
		section, prefix = section.Elem(), prefix+"_"+id
	}
	if section.Kind() != reflect.Struct {
		return []string{prefix}
	}

	var variables []string
	for _, leaf := range fieldsOf(section) {
		variables = append(variables, prefix+"_"+variableName(leaf.name))
	}
	return variables
}
