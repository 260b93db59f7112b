package importer

import (
	"maps"
	"slices"
)

// leftovers lists all that nothing else has read.
func (t *translation) leftovers() {
	for _, key := range []string{"$schema", "meta", "wizard", "secrets", "accessGroups"} {
		t.root.At(key).Settle() // They mean nothing by themselves.
	}
	if env := t.root.At("env"); env != nil {
		env.Settle()
		t.notes.add("env", "its values are written where a setting names them; commands get only what skills.<id>.secrets grants")
	}
	for _, path := range t.root.Unread() {
		t.notes.add(path, "this setting is not imported")
	}
	others := t.source.State.Others
	for _, name := range slices.Sorted(maps.Keys(others)) {
		t.notes.count(others[name], name, "these are not imported")
	}
	for _, path := range t.source.OtherFolders() {
		t.notes.add(path, "this folder is not copied")
	}
	for _, name := range t.source.LegacyFiles() {
		t.notes.add(name, "it is from before SQLite; if OpenClaw has not taken it in, run `openclaw doctor --fix` and import again")
	}
}
