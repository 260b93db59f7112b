package config

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// enclosure is the folders from which a file can be reached or replaced.
type enclosure struct {
	path    string
	folders []fs.FileInfo // by identity, so that no link or letter case hides one
}

func enclosureOf(path string) enclosure {
	e := enclosure{path: path}
	if path == "" {
		return e
	}

	// If the file is a link, both it and its target count.
	starts := []string{filepath.Dir(path)}
	for _, place := range []string{filepath.Dir(path), path} {
		if resolved, err := filepath.EvalSymlinks(place); err == nil {
			starts = append(starts, resolved)
		}
	}
	for _, dir := range starts {
		for previous := ""; dir != previous; previous, dir = dir, filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil {
				e.folders = append(e.folders, info)
			}
		}
	}
	return e
}

func (e enclosure) includes(dir string) bool {
	if e.path == "" {
		return false
	}
	if rel, err := filepath.Rel(dir, e.path); err == nil && filepath.IsLocal(rel) {
		return true
	}
	info, err := os.Stat(dir)
	return err == nil && slices.ContainsFunc(e.folders, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) })
}

// checkNesting refuses a workspace inside another whose agent could put a link in its
// place, and so point it at any folder.
func (c Config) checkNesting(r *report) {
	ids := slices.Sorted(maps.Keys(c.Agents))
	writers := map[string]string{} // by workspace
	for _, id := range ids {
		if c.Agents[id].Access == AccessWorkspace {
			writers[c.Agents[id].Workspace] = id
		}
	}
	for _, id := range ids {
		for dir := c.Agents[id].Workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if outer, found := writers[filepath.Dir(dir)]; found {
				r.add(key{"agents", id, "workspace"}, "is inside that of agents."+outer+", whose commands could replace it", "put the two side by side, or give both the same")
			}
		}
	}
}

// Exposure returns the folder through which a confined agent could read what is at an absolute path, or "".
func (c Config) Exposure(path string) string {
	around := enclosureOf(path)
	folders := []string{filepath.Join(c.StateDir, "members"), filepath.Join(c.StateDir, "skills"), filepath.Dir(c.TenantDir("any"))}
	for _, id := range slices.Sorted(maps.Keys(c.Agents)) {
		a := c.Agents[id]
		if folders = append(folders, a.SkillDirs...); a.Access != AccessFull {
			folders = append(folders, a.Workspace)
		}
	}
	if !around.includes(c.StateDir) { // The sandbox leaves that out of a folder around it.
		folders = append(folders, c.Sandbox.Readable...)
	}

	if i := slices.IndexFunc(folders, around.includes); i >= 0 {
		return folders[i]
	}
	return ""
}

// checkKeyFiles refuses a key that an agent's file tools could read. Whoever has it is a node.
func (c Config) checkKeyFiles(r *report) {
	c.Sandbox.Readable = nil // The sandbox leaves keys out of those.
	for _, file := range c.KeyFiles() {
		at := key{"store", "url"}
		switch file {
		case c.Cluster.Key:
			at = key{"cluster", "key"}
		case c.Cluster.EtcdKey:
			at = key{"cluster", "etcd_key"}
		}
		if c.Exposure(file) != "" {
			r.add(at, "names a key in a workspace or among skills, where an agent could read it", "keep keys elsewhere, such as beside the config file")
		}
	}
}
