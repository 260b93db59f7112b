package richtext

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Tables are read here, not by goldmark's extension, which drops the cells that a
// row has beyond its header's and spends rows times columns on short rows.

const (
	// columnWidthMax is the widest that a column is padded. Longer cells stick out.
	columnWidthMax = 48
	// paddingPerByteMax bounds how much padding can swell a large table.
	paddingPerByteMax = 8
	paddingFree       = 4096
)

// splitTable parts a paragraph's lines into the prose and the table after it, if any.
func splitTable(lines []string) (prose, table []string) {
	for i := 1; i < len(lines); i++ {
		if isRule(lines[i]) && len(splitRow(lines[i])) == len(splitRow(lines[i-1])) {
			return lines[:i-1], lines[i-1:]
		}
	}
	return lines, nil
}

// isRule reports whether line is the one under a table's header.
func isRule(line string) bool {
	return strings.Trim(line, "|:- \t") == "" && strings.Contains(line, "|") && strings.Contains(line, "-")
}

func splitRow(line string) []string {
	line = strings.TrimPrefix(line, "|")
	var cells []string
	add := func(cell string) { cells = append(cells, strings.TrimSpace(strings.ReplaceAll(cell, `\|`, "|"))) }

	start := 0
	for i := range len(line) {
		if line[i] == '|' && (i == 0 || line[i-1] != '\\') {
			add(line[start:i])
			start = i + 1
		}
	}
	if start < len(line) {
		add(line[start:])
	}
	return cells
}

type cell struct {
	text  string
	width int // in a monospace font
}

type column struct {
	width       int
	left, right bool // where the rule has a colon
}

// renderTable lays out a header, its rule and the rows, for a monospace font.
func renderTable(lines []string) string {
	var columns []column
	for _, rule := range splitRow(lines[1]) {
		columns = append(columns, column{1, strings.HasPrefix(rule, ":"), strings.HasSuffix(rule, ":")})
	}

	var rows [][]cell
	padding := paddingFree
	for i, line := range lines {
		padding += paddingPerByteMax * len(line)
		if i != 1 {
			rows = append(rows, readRow(line, columns))
		}
	}

	var out strings.Builder
	for i, row := range rows {
		writeRow(&out, row, columns, out.Len() < padding)
		if i == 0 {
			writeRule(&out, columns)
		}
	}
	return out.String()
}

// readRow renders a row's cells with no styles, and widens the columns to fit them.
func readRow(line string, columns []column) []cell {
	var (
		row []cell
		w   writer
	)
	w.inside[Pre] = true
	for i, source := range splitRow(line) {
		w.plain = w.plain[:0]
		w.inline(source)
		text := string(w.plain)

		row = append(row, cell{text, uniseg.StringWidth(text)})
		if i < len(columns) {
			columns[i].width = max(columns[i].width, min(row[i].width, columnWidthMax))
		}
	}
	return row
}

func writeRow(out *strings.Builder, row []cell, columns []column, padded bool) {
	for i, cell := range row {
		var before, after int
		if padded && i < len(columns) {
			before, after = columns[i].pad(cell.width)
		}
		out.WriteString(strings.Repeat(" ", before))
		out.WriteString(cell.text)
		if i < len(row)-1 {
			out.WriteString(strings.Repeat(" ", after))
			out.WriteString(" | ")
		}
	}
	out.WriteByte('\n')
}

func writeRule(out *strings.Builder, columns []column) {
	for i, column := range columns {
		if i > 0 {
			out.WriteString("-+-")
		}
		out.WriteString(strings.Repeat("-", column.width))
	}
	out.WriteByte('\n')
}

func (c column) pad(width int) (before, after int) {
	spare := max(0, c.width-width)
	switch {
	case c.left && c.right:
		return spare / 2, spare - spare/2
	case c.right:
		return spare, 0
	}
	return 0, spare
}
