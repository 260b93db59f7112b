package main

import (
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"
)

const (
	promptText = "> "
	eraseRow   = "\r\x1b[K"
	pasteOn    = "\x1b[?2004h"
	pasteOff   = "\x1b[?2004l"
)

// console shares a terminal between an answer that streams and a line being typed.
//
// The terminal is in raw mode, because its own editing drops input past a line of
// 1 or 4 KiB, sends each line of a paste apart, and half erases a wide character.
// The line takes one row, below the output, and scrolls sideways.
type console struct {
	screen io.Writer
	before *term.State
	line   lineEditor

	drawn   string // the row with the prompt, if it is on show
	midLine bool   // the cursor follows output
	broken  bool   // the prompt has ended a line of output early
	// held is the start of a line of output, which waits for its end while the user types.
	held string
}

func openConsole() (*console, error) {
	before, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	c := &console{screen: os.Stdout, before: before}
	c.control(pasteOn)
	return c, nil
}

func (c *console) close() {
	c.hide()
	c.control(pasteOff)
	_ = term.Restore(int(os.Stdin.Fd()), c.before) // It fails only on a terminal that is gone.
}

// control writes to the terminal. If that is gone, its keys end, and the chat with them.
func (c *console) control(text string) { _, _ = io.WriteString(c.screen, text) }

// prompt shows the line if there is one, or if the user is expected to start one.
func (c *console) prompt(expected bool) {
	if !expected && c.line.empty() {
		c.hide()
		c.release()
		return
	}

	columns, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || columns == 0 {
		columns = 80
	}
	text, cursor := c.line.window(columns - len(promptText) - 1)
	row := eraseRow + promptText + text + "\r\x1b[" + strconv.Itoa(len(promptText)+cursor) + "C"
	if row == c.drawn {
		return
	}
	c.startRow()
	c.control(row)
	c.drawn = row
}

func (c *console) startRow() {
	if c.midLine {
		c.control("\r\n")
		c.midLine, c.broken = false, true
	}
}

func (c *console) hide() {
	if c.drawn != "" {
		c.control(eraseRow)
		c.drawn = ""
	}
}

func (c *console) release() {
	c.emit(c.screen, c.held)
	c.held = ""
}

// submit takes the line, and leaves all of it on the screen.
func (c *console) submit() string {
	text := c.line.take()
	if text != "" {
		c.hide()
		c.release()
		c.startRow()
		c.control(promptText + strings.ReplaceAll(plain(text), "\n", "\r\n") + "\r\n")
	}
	return text
}

func (c *console) emit(to io.Writer, text string) {
	if text == "" {
		return
	}
	c.midLine = !strings.HasSuffix(text, "\n")
	if c.broken {
		text, c.broken = strings.TrimPrefix(text, "\n"), false
	}
	c.hide()
	_, _ = io.WriteString(to, strings.ReplaceAll(text, "\n", "\r\n")) // As in control.
}

// writer returns a way to write to a file that may be the terminal.
func (c *console) writer(to io.Writer) io.Writer { return consoleWriter{c, to} }

type consoleWriter struct {
	*console
	to io.Writer
}

func (w consoleWriter) Write(data []byte) (int, error) {
	text := w.held + string(data)
	w.held = ""
	if !w.line.empty() {
		end := strings.LastIndexByte(text, '\n') + 1
		text, w.held = text[:end], text[end:]
	}
	w.emit(w.to, text)
	return len(data), nil
}
