package richtext

// writer builds a [Text].
type writer struct {
	plain  []byte
	spans  []Span
	inside [styleCount]bool

	indent string // starts each line
	breaks int    // line ends owed before the next block
}

// write adds text to the current line.
func (w *writer) write(s string) { w.plain = append(w.plain, s...) }

// newline starts another line of the same block.
func (w *writer) newline() {
	w.write("\n")
	w.write(w.indent)
}

// startBlock pays the line ends that are owed. Owing them, rather than writing them
// after each block, keeps them out of spans and keeps empty blocks from adding up.
func (w *writer) startBlock() {
	if w.breaks > 0 && len(w.plain) > 0 {
		w.write("\n\n"[:w.breaks])
		w.write(w.indent)
	}
	w.breaks = 0
}

// styled lays span over what body writes, unless that style is already on.
func (w *writer) styled(span Span, body func()) {
	if w.inside[span.Style] || w.inside[Pre] || span.Style == Code && w.inside[Link] {
		body()
		return
	}
	index := len(w.spans)
	span.Start = len(w.plain)
	w.spans = append(w.spans, span)

	w.inside[span.Style] = true
	body()
	w.inside[span.Style] = false

	w.spans[index].End = len(w.plain)
	if span.Start == len(w.plain) {
		w.spans = w.spans[:index]
	}
}
