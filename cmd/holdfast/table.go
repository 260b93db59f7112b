package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// table is rows of cells, which may hold any text.
type table [][]string

func (t *table) add(cells ...string) {
	for i, cell := range cells {
		cells[i] = oneLine(cell)
	}
	*t = append(*t, cells)
}

// print aligns the columns by their width on a terminal.
func (t *table) print(w io.Writer) {
	var widths []int
	for _, row := range *t {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(cell))
		}
	}

	var line bytes.Buffer
	for _, row := range *t {
		line.Reset()
		for i, cell := range row {
			line.WriteString(cell)
			line.WriteString(strings.Repeat(" ", widths[i]-width(cell)+2))
		}
		fmt.Fprintf(w, "%s\n", bytes.TrimRight(line.Bytes(), " "))
	}
}

// addLines adds a row for each line of a text, and labels the first.
func (t *table) addLines(label, text string) {
	for line := range strings.Lines(text) {
		t.add(label, strings.TrimSpace(line))
		label = ""
	}
}

// addIf adds a row unless its text is empty.
func (t *table) addIf(label, text string) {
	if text != "" {
		t.add(label, text)
	}
}
