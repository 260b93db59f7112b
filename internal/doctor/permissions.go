package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/shell"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

func (s Subject) checkPermissions(context.Context) []Finding {
	cfg := s.Config
	found := slices.Concat(
		tooOpen(cfg.StateDir, 0o077, Warning, "other users can look into the state directory"),
		tooOpen(filepath.Join(cfg.StateDir, "token"), 0o077, Failure, "other users may read the API token"),
		tooOpen(filepath.Join(cfg.StateDir, "keyring"), 0o077, Failure, "other users may read the keyring"),
		configTooOpen(cfg),
		foreignFiles(cfg.StateDir),
	)
	for _, id := range slices.Sorted(maps.Keys(cfg.Agents)) {
		found = append(found, unusableWorkspace(id, cfg.Agents[id])...)
	}
	if len(found) == 0 {
		return ok("the state and the secrets are private")
	}
	return found
}

// configTooOpen lets the group read, which is how a service gets at a file of root's.
func configTooOpen(cfg config.Config) []Finding {
	if cfg.File == "" {
		return nil
	}
	found := slices.Concat(
		tooOpen(cfg.File, 0o002, Failure, "any user can change the config, and so run commands as the gateway"),
		tooOpen(cfg.LastGoodFile(), 0o007, Warning, "any user may read the copy of the config"),
		tooOpen(cfg.File+config.KeptSuffix, 0o007, Failure, "any user may read the kept variables"),
	)
	if slices.ContainsFunc(cfg.Secrets(), func(secret string) bool {
		return len(secret) >= secretBytesLeast && strings.Contains(cfg.Text(), secret)
	}) {
		found = append(found, tooOpen(cfg.File, 0o004, Warning, "any user may read the secrets in the config")...)
	}
	return found
}

func tooOpen(path string, bits fs.FileMode, level Level, what string) []Finding {
	info, err := os.Stat(path)
	if err != nil || info.Mode()&bits == 0 {
		return nil
	}
	if info.Mode()&fs.ModeSticky != 0 { // It is shared on purpose, as /tmp is.
		return []Finding{{Level: level, Message: what + ", " + path, Cure: "give the gateway a folder of its own"}}
	}

	who := "o"
	if bits&0o070 != 0 {
		who = "go"
	}
	return []Finding{{
		Level: level, Message: what + ", " + path, Cure: fmt.Sprintf("run `chmod %s= %s`", who, shell.Quote(path)),
		Fix: func(context.Context) error { return os.Chmod(path, info.Mode()&^(bits|0o007)) },
	}}
}

// foreignFiles finds what a run as another user, usually root, has left in the store.
func foreignFiles(stateDir string) []Finding {
	top, err := os.Stat(stateDir)
	if err != nil {
		return nil
	}
	owner := func(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }
	if owner(top) == 0 {
		return nil // A mounted volume may be root's, and open to the gateway's group.
	}

	state := os.DirFS(stateDir)
	names, _ := fs.Glob(state, "*") // These patterns are sound.
	inner, _ := fs.Glob(state, "db*/*")
	for _, name := range append(names, inner...) {
		first, _, _ := strings.Cut(name, "/")
		if info, err := fs.Stat(state, name); err == nil && owner(info) != owner(top) && (badger.Owns(first) || first == "token" || first == "keyring") {
			return []Finding{{
				Level: Failure, Message: fmt.Sprintf("%s belongs to user %d, and the state directory to %d", filepath.Join(stateDir, name), owner(info), owner(top)),
				Cure: fmt.Sprintf("stop the gateway, and run `sudo chown -R %d %s`", owner(top), shell.Quote(stateDir)),
			}}
		}
	}
	return nil
}

func unusableWorkspace(id string, a config.Agent) []Finding {
	need := uint32(unix.R_OK | unix.W_OK | unix.X_OK)
	if a.Access == config.AccessReadOnly {
		need = unix.R_OK | unix.X_OK
	}
	err := unix.Access(a.Workspace+"/.", need)
	if err == nil || os.IsNotExist(err) { // It is made at its first use.
		return nil
	}
	return []Finding{{
		Level: Failure, Message: fmt.Sprintf("the agent %s cannot use its workspace, %s: %v", id, a.Workspace, err),
		Cure: "make that a folder of the gateway's user, or set agents." + id + ".workspace to one",
	}}
}
