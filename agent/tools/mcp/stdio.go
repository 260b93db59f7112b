package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

// exitWaitMax is how long a server has to leave by itself once its stdin is closed.
const exitWaitMax = time.Second

// dialCommand tries the older handshake first, as a server from before the newer may
// exit or fall silent at any other first request. One without it says so at once.
func dialCommand(ctx context.Context, at address, cell *sandbox.Cell, wait time.Duration) (l *link, err error) {
	for _, revision := range []string{sessionRevision, newestRevision} {
		var c *child
		if c, err = startChild(at, cell); err != nil {
			return nil, err
		}
		if l, err = open(ctx, opened{c}, revision, wait, c.release); refusalIn(err) == nil {
			break
		}
	}
	return l, err
}

// child is a connection to a server's process. Unlike the SDK's, it reads past a banner
// on stdout, and can give up a write to a server that has stopped reading.
type child struct {
	stdin, stdout *os.File
	lines         *bufio.Scanner
	writing       chan struct{} // holds a token during a write
	printed       process.Tail
	remedy        string // for an exit

	kill   context.CancelFunc
	exited chan struct{} // closed once exit is set, and every process has gone
	exit   error
}

func startChild(at address, cell *sandbox.Cell) (*child, error) {
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, theirStdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirStdin.Close(), stdin.Close())
	}

	ctx, kill := context.WithCancel(context.Background())
	c := &child{
		stdin: stdin, stdout: stdout, lines: bufio.NewScanner(stdout),
		writing: make(chan struct{}, 1), kill: kill, exited: make(chan struct{}),
	}
	c.lines.Buffer(nil, messageBytesMax)
	if c.remedy = "run it by hand, and check its env and secrets"; cell != nil && !cell.Network {
		c.remedy = "check its env and secrets; it has no network, unless the operator sets grants.network"
	}

	runner := process.NewRunner(at.nodeDir, at.toolEnv)
	go func() {
		defer close(c.exited)
		c.exit = runner.Run(ctx, process.Command{
			Line: at.command, Dir: at.dir, Env: slices.Concat(at.env, at.secrets), Cell: cell,
			Stdin: theirStdin, Stdout: theirStdout, Stderr: &c.printed,
		})
		_, _ = theirStdin.Close(), theirStdout.Close()
	}()
	return c, nil
}

func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		line := bytes.TrimPrefix(c.lines.Bytes(), []byte("\uFEFF"))
		if message, err := jsonrpc.DecodeMessage(bytes.Clone(line)); err == nil {
			return message, nil
		}
		_, _ = fmt.Fprintf(&c.printed, "%s\n", line)
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	}
	return nil, errClosed
}

func (c *child) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}

	n, err := c.write(ctx, append(data, '\n'))
	if n > 0 {
		receiptIn(ctx).markSent()
	}
	if err == nil {
		return nil
	}
	if n > 0 {
		_ = c.Close() // Nothing can follow half a message.
	}
	return cmp.Or(ctx.Err(), errClosed)
}

// write returns when ctx ends, and leaves no deadline behind.
func (c *child) write(ctx context.Context, data []byte) (int, error) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = c.stdin.SetWriteDeadline(time.Now()) // It fails if the pipe is closed, as the write will.
		close(interrupted)
	})

	n, err := c.stdin.Write(data)
	if !stop() {
		<-interrupted
		_ = c.stdin.SetWriteDeadline(time.Time{})
	}
	return n, err
}

// Close asks the server to exit, and ends a Read. Its stdout stays open for its last words.
func (c *child) Close() error {
	_, _ = c.stdin.Close(), c.stdout.SetReadDeadline(time.Now()) // They fail only when repeated.
	return nil
}

func (c *child) SessionID() string { return "" }

func (c *child) release(cause error) error {
	select {
	case <-c.exited:
		if errors.Is(cause, errClosed) {
			exit := cmp.Or(c.exit, errors.New(process.Succeeded))
			cause = fmt.Errorf("the command ended (%w); %s", exit, c.remedy)
		}
	case <-time.After(exitWaitMax):
	}

	c.kill()
	<-c.exited
	_ = c.stdout.Close()
	return &printedError{cause, &c.printed}
}

// printedError is a failure, with what the server had printed. That may hold secrets,
// so it is no part of the message.
type printedError struct {
	error
	printed *process.Tail
}

func (e *printedError) Unwrap() error { return e.error }

// lastWords returns the sentence to add to a failure, if the server printed anything.
func lastWords(err error, blank func(string) string) string {
	failure, ok := errors.AsType[*printedError](err)
	if !ok {
		return ""
	}
	text := failure.printed.LastWords(blank)
	if text == "" {
		return ""
	}
	return ". It last printed: " + text
}
