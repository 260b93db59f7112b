package richtext

import "strings"

// Markup is how a platform spells styles.
type Markup struct {
	// Escape makes plain text show as it is, within the spans that are open, outermost first.
	Escape func(text string, within []Span) string
	// Wrap styles text that is marked up already.
	Wrap func(span Span, inner string) string
}

// Render returns t in a platform's markup.
func (t Text) Render(m Markup) string {
	out, _ := t.render(m, 0, len(t.Plain), t.Spans, nil)
	return out
}

// render marks up a range, and returns the spans that come after it.
func (t Text) render(m Markup, from, to int, spans, within []Span) (string, []Span) {
	var out strings.Builder
	for len(spans) > 0 && spans[0].Start < to {
		span := spans[0]
		out.WriteString(m.Escape(t.Plain[from:span.Start], within))
		var inner string
		inner, spans = t.render(m, span.Start, span.End, spans[1:], append(within, span))
		out.WriteString(m.Wrap(span, inner))
		from = span.End
	}
	out.WriteString(m.Escape(t.Plain[from:to], within))
	return out.String(), spans
}
