package backup

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/paths"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// Names at the top of a state directory.
const (
	keyringFile  = "keyring"
	configFile   = "holdfast.yaml"
	originalFile = configFile + ".original"
	keptFile     = configFile + config.KeptSuffix
	// namePrefix starts the name of a backup that was given none.
	namePrefix = "holdfast-backup-"
)

// filePlan is the folders that a backup holds.
type filePlan struct {
	stateDir   string // free of links, as are the trees
	trees      []archive.Tree
	workspaces map[string]string
}

// planFiles takes all of the state directory that cannot be rebuilt, since the operator's
// own skills and hooks often lie there, and each workspace that is elsewhere.
func planFiles(cfg config.Config, skipWorkspaces bool) (*filePlan, error) {
	stateDir, err := filepath.EvalSymlinks(cfg.StateDir)
	if err != nil {
		return nil, err
	}
	p := &filePlan{stateDir: stateDir, workspaces: map[string]string{}}

	// These are trees of their own, so that one which is a link to another disk is followed.
	folders := []string{"members", "tenants", "workspaces"}
	p.trees = []archive.Tree{{Dir: stateDir, Skip: func(name string) bool {
		if strings.Contains(name, "/") {
			return isDraft(name) || isBackup(name)
		}
		ofNodes := cfg.Store.URL != "" && name == filepath.Base(cfg.NodesDir())
		return slices.Contains(folders, name) || leftOut(name) || ofNodes || skipWorkspaces && p.isWorkspace(name)
	}}}
	for _, name := range folders {
		if err := p.add(name, filepath.Join(stateDir, name)); err != nil {
			return nil, err
		}
	}

	for _, id := range slices.Sorted(maps.Keys(cfg.Agents)) {
		if err := p.addWorkspace(id, cfg, skipWorkspaces); err != nil {
			return nil, err
		}
	}
	if skipWorkspaces {
		p.trees = p.trees[:1]
	}
	return p, nil
}

// leftOut reports whether a name at the top is a cache, is in the head, or means something only to the gateway that wrote it.
func leftOut(name string) bool {
	names := []string{"cache", "mcp", "pdfium", "search", "token.lock", "updates", keyringFile, keyringFile + ".lock", keyringFile + ".new", configFile, originalFile, keptFile}
	return slices.Contains(names, name) || badger.Owns(name) || stores.Owns(name) || isDraft(name) ||
		strings.HasSuffix(name, ".last-good") || strings.HasPrefix(name, service.CustodyPrefix) || strings.HasPrefix(name, namePrefix)
}

func (p *filePlan) isWorkspace(name string) bool {
	return slices.Contains(slices.Collect(maps.Values(p.workspaces)), name)
}

// add takes in a folder, if there is one.
func (p *filePlan) add(name, dir string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A workspace such as the operator's home has the state within it.
	state, around := paths.Below(dir, p.stateDir)
	p.trees = append(p.trees, archive.Tree{Dir: dir, Name: name, Skip: func(at string) bool {
		return isDraft(at) || isBackup(at) || isTenantCache(at) || around && at == path.Join(name, state)
	}})
	return err
}

// isBackup finds the operator's earlier backups, or each in a workspace would hold all before it.
func isBackup(at string) bool {
	named, _ := path.Match(namePrefix+"????????-??????.tar.gz*", path.Base(at)) // The pattern is sound.
	return named && !strings.HasPrefix(at, "tenants/") && !strings.HasPrefix(at, "members/")
}

func isTenantCache(at string) bool {
	parts := strings.SplitN(at, "/", 4)
	return len(parts) == 3 && parts[0] == "tenants" && (parts[2] == "search" || parts[2] == "cache")
}

func (p *filePlan) addWorkspace(id string, cfg config.Config, skip bool) error {
	given := cfg.Agents[id].Workspace
	dir, err := filepath.EvalSymlinks(given)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	at, held := p.find(dir)
	if err != nil { // It has not been used yet.
		at, held = paths.Below(cfg.StateDir, given)
	}

	switch top, _, _ := strings.Cut(at, "/"); {
	case held && !leftOut(top):
	case skip:
		at = given
	default:
		at = p.freeName(elsewherePrefix + id)
		if err := p.add(at, given); err != nil {
			return err
		}
	}
	p.workspaces[id] = at
	return nil
}

// elsewherePrefix starts the name under which a workspace from outside the state directory is restored.
const elsewherePrefix = "workspace-"

// find returns where a folder is in the backup.
func (p *filePlan) find(dir string) (at string, held bool) {
	for _, tree := range p.trees {
		if rest, found := paths.Below(tree.Dir, dir); found {
			return path.Join(tree.Name, rest), true
		}
	}
	return "", false
}

func (p *filePlan) freeName(name string) string {
	taken := func(tree archive.Tree) bool { return tree.Name == name }
	for {
		if _, err := os.Lstat(filepath.Join(p.stateDir, name)); err != nil && !slices.ContainsFunc(p.trees, taken) {
			return name
		}
		name += "_"
	}
}
