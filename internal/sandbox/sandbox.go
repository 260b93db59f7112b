// Package sandbox keeps a command inside its workspace.
//
// Landlock bounds the files, sockets and processes that it can reach. A seccomp filter
// refuses what Landlock does not cover, and hands to the gateway the few calls that can
// be judged only by their target. Nothing has to be installed, and no privilege is needed.
package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// OwnFolder is where in a workspace its commands have their HOME and TMPDIR.
const OwnFolder = ".holdfast"

// Parcel starts the names of variables that mean nothing to a program, and so may hold
// untrusted text when a command starts.
const Parcel = "HOLDFAST_PARCEL_"

// Support is what this system can confine. The zero value is a system with no sandbox.
type Support struct {
	Name  string   // such as "Landlock 6 and seccomp"; empty if there is no sandbox
	Lacks []string // what does not work in it here
	Why   string   // there is none

	landlock int // the version of the kernel's interface
}

// Available reports whether there is a sandbox.
func (s Support) Available() bool { return s.landlock > 0 }

// String is one line for a log or a status.
func (s Support) String() string {
	if !s.Available() {
		return strings.TrimSuffix("none: "+s.Why, ": ")
	}
	return strings.Join(append([]string{s.Name}, s.Lacks...), "; ")
}

// Box is the sandbox under one config. All its paths are free of links.
type Box struct {
	support  func() Support
	settings config.Sandbox
	tenancy  *tenancy // nil for the operator

	secrets    []string // the state, the config file and the keys, and for a tenant the operator's folders
	workspaces []string
	private    []string // left out of any folder around them, but readable if named
}

// New returns the sandbox for a resolved config. It calls support for every command
// and no sooner, so that is usually sync.OnceValue(Probe).
func New(cfg config.Config, support func() Support) *Box {
	b := &Box{support: support, settings: cfg.Sandbox}
	b.secrets = realPaths(append(cfg.KeyFiles(), cfg.StateDir, cfg.File)...)
	if cfg.File != "" {
		b.secrets = append(b.secrets, realPaths(cfg.File+config.KeptSuffix)...)
	}
	b.private = realPaths("/usr/local/etc", "/usr/src", variable(cfg.ToolEnv, "HOME"))
	for _, file := range realPaths(append(cfg.KeyFiles(), cfg.File)...) {
		b.private = append(b.private, filepath.Dir(file)) // Backups and other keys lie beside it.
	}
	for _, a := range cfg.Agents {
		b.workspaces = append(b.workspaces, realPaths(a.Workspace)...)
	}
	if cfg.Tenancy != nil {
		b.host(cfg)
	}
	return b
}

// Available reports whether commands can be confined.
func (b *Box) Available() bool { return b.support().Available() }

// Cell is the confinement of one command.
type Cell struct {
	Network   bool
	MemoryMB  int // for all its processes together; whoever runs it keeps it to the two caps
	Processes int
	Storage   *Storage // nil unless the command is a hosted tenant's

	box       *Box
	scope     agent.Scope
	workspace string // free of links
}

// Cell returns the confinement for a command of a caller whose workspace exists. Only for
// a hosted tenant is it asked where there is no sandbox.
func (b *Box) Cell(scope agent.Scope) (*Cell, error) {
	if support := b.support(); !support.Available() {
		return nil, fmt.Errorf("a hosted tenant's commands run only in a sandbox, and the gateway's machine has %s", support)
	}
	workspace, err := filepath.EvalSymlinks(scope.Workspace)
	if err != nil {
		return nil, err
	}
	if holdsAny(workspace, b.secrets) {
		return nil, fmt.Errorf("the workspace %s contains state_dir or the config file, so no sandbox can keep a command from them; "+
			"the operator can give the agent another folder", scope.Workspace)
	}

	network := b.settings.Network
	cell := &Cell{
		Network:  network == config.NetworkEveryone || network == config.NetworkOwners && scope.Role == config.RoleOwner,
		MemoryMB: b.settings.MemoryMB, Processes: b.settings.Processes,
		box: b, scope: scope, workspace: workspace,
	}
	if b.tenancy != nil {
		cell.Storage = b.tenancy.storage
	}
	return cell, nil
}

// variable returns a name's value as a command would see it, which is the last one.
func variable(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}
