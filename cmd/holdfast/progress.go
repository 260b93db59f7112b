package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	barCells = 30
	barGap   = 100 * time.Millisecond
)

// progressBar is one line of standard error, if that is a terminal.
type progressBar struct {
	to    io.Writer
	drawn time.Time
}

func newProgressBar() *progressBar {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return &progressBar{to: os.Stderr}
	}
	return &progressBar{}
}

// show stops short of the end, since the total is an estimate.
func (b *progressBar) show(step string, done, total int64) {
	if b.to == nil || time.Since(b.drawn) < barGap {
		return
	}
	b.drawn = time.Now()
	percent := int(min(99, 100*done/max(1, total)))
	full := percent * barCells / 100
	fmt.Fprintf(b.to, "\r%-9s [%s%s] %2d%%  %s\x1b[K", step, strings.Repeat("=", full), strings.Repeat(" ", barCells-full), percent, byteSize(done))
}

func (b *progressBar) clear() {
	if !b.drawn.IsZero() {
		fmt.Fprint(b.to, "\r\x1b[K")
		b.drawn = time.Time{}
	}
}
