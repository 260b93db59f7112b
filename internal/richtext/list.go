package richtext

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/yuin/goldmark/ast"
)

func (d *document) list(list *ast.List) {
	breaks := 2
	if list.IsTight {
		breaks = 1
	}
	indent, count := d.indent, 0

	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if count > 0 {
			d.breaks = breaks
		}
		d.startBlock()
		d.write(d.marker(list, item, count))
		count++

		if first := item.FirstChild(); first != nil && first.IsRaw() {
			d.breaks = 1
		}
		d.indent += "   "
		d.children(item, breaks)
		d.indent = indent
	}
}

// marker returns what goes before an item, and takes a task's box out of its text.
func (d *document) marker(list *ast.List, item ast.Node, index int) string {
	box := d.takeBox(item.FirstChild())
	if !list.IsOrdered() {
		return cmp.Or(box, "• ")
	}

	// An item keeps its own number, unless it repeats the first as in "1. 1. 1.".
	written := bytes.TrimLeft(d.source[min(item.Pos(), len(d.source)):], " \t")
	digits := written[:len(written)-len(bytes.TrimLeft(written, "0123456789"))]
	number, err := strconv.Atoi(string(digits))
	if err != nil || number == list.Start {
		number = list.Start + index
	}
	return strconv.Itoa(number) + string(list.Marker) + " " + box
}

func (d *document) takeBox(first ast.Node) string {
	if first == nil || first.IsRaw() || first.Lines().Len() == 0 {
		return ""
	}
	line := first.Lines().At(0)
	value := line.Value(d.source)

	var box string
	switch string(value[:min(len(value), len("[ ] "))]) {
	case "[ ] ":
		box = "☐ "
	case "[x] ", "[X] ":
		box = "☑ "
	default:
		return ""
	}
	first.Lines().Set(0, line.WithStart(line.Start+len("[ ] ")))
	return box
}
