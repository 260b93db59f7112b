package process

import (
	"fmt"
	"io"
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
	pipe   io.Writer
}

func startGroup() (group, error) {
	leader := exec.Command(shellPath, "-c", "trap '' HUP INT TERM; read other && read _; kill -s KILL -- $other 0")
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	// The Cmd holds our end of the pipe open until Wait.
	pipe, err := leader.StdinPipe()
	if err != nil {
		return group{}, err
	}
	return group{leader, pipe}, leader.Start()
}

// guard has the leader kill another group too, should this process die.
func (g group) guard(other int) {
	_, _ = fmt.Fprintln(g.pipe, -other) // It fails only if the call has been killed.
}

func (g group) id() int { return g.leader.Process.Pid }

func (g group) kill() { killGroup(g.id()) }

func killGroup(id int) {
	_ = syscall.Kill(-id, syscall.SIGKILL) // It fails only if nothing is left that we may kill.
}

func (g group) end() {
	g.kill()
	_ = g.leader.Wait() // It reports the kill.
}
