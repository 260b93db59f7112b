package process

import (
	"os/exec"
	"syscall"
)

// group is a process group that cannot outlive this process.
//
// Its leader is a shell that waits on a pipe from us, and kills the group when
// the pipe closes, as it does however we die. A parent-death signal alone would
// reach the command but not its children, and only on Linux. The leader also
// keeps the group's id from being reused while we may still signal it.
//
// A process that moves to another group, as setsid and timeout do, is found by its [mark].
type group struct {
	leader *exec.Cmd
}

func startGroup() (group, error) {
	leader := exec.Command(shellPath, "-c", "trap '' HUP INT TERM; read _; kill -KILL 0")
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	// The Cmd holds our end of the pipe open until Wait.
	if _, err := leader.StdinPipe(); err != nil {
		return group{}, err
	}
	return group{leader}, leader.Start()
}

func (g group) id() int { return g.leader.Process.Pid }

func (g group) kill() {
	_ = syscall.Kill(-g.id(), syscall.SIGKILL) // It fails only if nothing is left that we may kill.
}

func (g group) end() {
	g.kill()
	_ = g.leader.Wait() // It reports the kill.
}
