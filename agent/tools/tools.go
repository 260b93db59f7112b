// Package tools holds the tools that every agent has: files and a shell.
//
// Unless a call's access is full, it is confined to its workspace, and may read its
// skills. The caller checks each tool's Needs against that access, and has a call of
// exec approved where there is no sandbox; a hosted tenant's is then refused. Every output
// is valid UTF-8, fits the call's room, and says how to get what it left out.
package tools

import (
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

// Setup is what the tools work with.
type Setup struct {
	Runner  *process.Runner
	Table   *process.Table
	Sandbox *sandbox.Box
	// LockDir, if set, is where processes that share workspaces take turns at changing a file.
	LockDir string
	// SkillEnv returns what a command that is run for a skill has in its environment, as
	// NAME=value. Its error is for the model. If it is nil, there are no skills.
	SkillEnv func(scope agent.Scope, skill string) (env []string, err error)
}

// Builtin returns read, write, edit, ls, grep, exec and process, in that order.
func Builtin(setup Setup) []agent.Tool {
	r, w, sh := reader{setup.Sandbox}, &writer{box: setup.Sandbox, locks: fileLocks{dir: setup.LockDir}}, shell{setup}

	run := define(execSpec(), agent.Unsafe, config.AccessWorkspace, sh.exec)
	run.Unconfined = func() bool { return !setup.Sandbox.Hosted() && !setup.Sandbox.Available() }

	// It is never unconfined: it gives no input to a command that nothing holds.
	manage := define(processSpec(), agent.Unsafe, config.AccessWorkspace, sh.process)
	manage.ReplayOf = processReplay

	return []agent.Tool{
		define(readSpec(), agent.Safe, config.AccessReadOnly, r.read),
		define(writeSpec(), agent.Unsafe, config.AccessWorkspace, w.write),
		define(editSpec(), agent.Unsafe, config.AccessWorkspace, w.edit),
		define(lsSpec(), agent.Safe, config.AccessReadOnly, r.ls),
		define(grepSpec(), agent.Safe, config.AccessReadOnly, r.grep),
		run,
		manage,
	}
}
