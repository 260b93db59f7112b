package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	writeWaitMax = 5 * time.Second
	endOfFile    = "\x04" // Ctrl-D
)

// input is our end of a command's stdin.
type input struct {
	file     *os.File
	terminal bool

	mu      sync.Mutex // one write at a time
	midLine bool
}

// connectPipe gives a command a stdin. The caller calls release once it has ended.
func connectPipe(command *Command) (_ *input, release func(), _ error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	command.Stdin = theirs
	return &input{file: ours}, func() { _, _ = theirs.Close(), ours.Close() }, nil
}

// connectTerminal puts a terminal between a command and its Stdout. The caller calls
// release once the command has ended, which waits for the last of the output.
func connectTerminal(command *Command) (_ *input, release func(), _ error) {
	ours, theirs, err := openTerminal()
	if err != nil {
		return nil, nil, fmt.Errorf("open a terminal: %w", err)
	}

	out, copied := command.Stdout, make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(out, ours) // Linux reports the end as an error.
	}()
	command.Stdin, command.Stdout, command.Stderr, command.terminal = theirs, theirs, theirs, true

	return &input{file: ours, terminal: true}, func() {
		_, _ = theirs.Close(), ours.SetReadDeadline(time.Now().Add(lastOutputWaitMax))
		<-copied
		_ = ours.Close()
	}, nil
}

func openTerminal() (ours, theirs *os.File, err error) {
	blocking, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()

	// The library's file ignores deadlines, so it is made anew.
	fd := -1
	if err = pty.Setsize(theirs, &pty.Winsize{Rows: 40, Cols: 160}); err == nil {
		fd, err = unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	}
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		_, _ = unix.Close(fd), theirs.Close()
		return nil, nil, err
	}
	return os.NewFile(uintptr(fd), blocking.Name()), theirs, nil
}

func (in *input) write(ctx context.Context, text string, eof bool) error {
	in.mu.Lock()
	defer in.mu.Unlock()

	if text != "" {
		in.midLine = text[len(text)-1] != '\n' && text[len(text)-1] != '\r'
	}
	if eof && in.terminal {
		if in.midLine {
			text += endOfFile // Within a line, the first only sends the line.
		}
		text, in.midLine = text+endOfFile, false
	}

	_ = in.file.SetWriteDeadline(time.Now().Add(writeWaitMax)) // It fails if the file is closed, as the write will.
	defer context.AfterFunc(ctx, func() { _ = in.file.SetWriteDeadline(time.Now()) })()

	n, err := in.file.WriteString(text)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the command is not reading its stdin, which took only %d of %d bytes", n, len(text))
	case err != nil:
		return errors.New("the command's stdin is closed")
	case eof && !in.terminal:
		return in.file.Close()
	}
	return nil
}
