package holdfasttest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Gate holds a shell command of the agent's at a chosen point, and tells when it
// has got there. It holds only the first command to reach it.
type Gate struct {
	name, path string
	held       *os.File
}

// NewGate returns a closed gate, which is a named pipe in the workspace.
func (p *Process) NewGate() (*Gate, error) {
	name := "gate-" + rand.Text()
	gate := &Gate{name: name, path: p.Path("workspace", name)}
	if err := syscall.Mkfifo(gate.path, 0o600); err != nil {
		return nil, fmt.Errorf("make a named pipe in the workspace: %w", err)
	}
	p.undo = append(p.undo, gate.Open)
	return gate, nil
}

// Shell returns the command that waits at the gate.
func (g *Gate) Shell() string { return "{ read _ < " + g.name + "; } 2> /dev/null || :" }

// Await returns once a command is waiting at the gate.
func (g *Gate) Await(ctx context.Context) error {
	// Opening a pipe to write returns only when it has a reader: the command or,
	// to end the wait, ourselves.
	stop := context.AfterFunc(ctx, func() {
		if reader, err := os.Open(g.path); err == nil {
			_ = reader.Close()
		}
	})
	defer stop()

	var err error
	g.held, err = os.OpenFile(g.path, os.O_WRONLY, 0)
	return errors.Join(err, ctx.Err(), os.Remove(g.path))
}

// Open lets the command that [Gate.Await] saw go on.
func (g *Gate) Open() {
	_ = g.held.Close() // It fails only if nothing is held.
}
