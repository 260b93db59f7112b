package telegram

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/internal/richtext"
)

const (
	// unitsMax is a message's length in UTF-16 code units. A unit takes at most three
	// bytes, so Telegram's other limit, of 32768 bytes, is never near.
	unitsMax = 4096
	// unitsMin is the length below which no refusal can be about length.
	unitsMin = 64
	// entitiesMax is how many entities Telegram shows. It drops the rest silently.
	entitiesMax = 100
)

// entityTypes gives the Bot API's name for each style.
func entityTypes() []string {
	return []string{
		richtext.Bold:   "bold",
		richtext.Italic: "italic",
		richtext.Strike: "strikethrough",
		richtext.Code:   "code",
		richtext.Pre:    "pre",
		richtext.Link:   "text_link",
		richtext.Quote:  "blockquote",
	}
}

// Split renders Markdown as plain text with entities. Telegram parses nothing, so
// nothing that a model writes can break the markup.
func (*adapter) Split(markdown string) []delivery.Part {
	return cut(richtext.Parse(markdown), unitsMax)
}

func cut(text richtext.Text, units int) []delivery.Part {
	var parts []delivery.Part
	for _, piece := range text.Cut(units, entitiesMax) {
		parts = append(parts, encode(piece))
	}
	return parts
}

func encode(text richtext.Text) delivery.Part {
	if len(text.Spans) == 0 {
		return delivery.Part{Text: text.Plain}
	}
	entities := make([]entity, len(text.Spans))
	offset, counted := 0, 0
	for i, span := range text.Spans {
		offset += richtext.Units(text.Plain[counted:span.Start])
		counted = span.Start
		entities[i] = entity{
			Type:     entityTypes()[span.Style],
			Offset:   offset,
			Length:   richtext.Units(text.Plain[span.Start:span.End]),
			URL:      span.URL,
			Language: span.Language,
		}
	}
	markup, _ := json.Marshal(entities) // plain data cannot fail
	return delivery.Part{Text: text.Plain, Markup: markup}
}

// decode undoes encode. Markup that it cannot read counts as none.
func decode(part delivery.Part) richtext.Text {
	text := richtext.Text{Plain: part.Text}
	var entities []entity
	if json.Unmarshal(part.Markup, &entities) != nil {
		return text
	}
	for _, e := range entities {
		if style := slices.Index(entityTypes(), e.Type); style >= 0 {
			span := richtext.Span{Style: richtext.Style(style), URL: e.URL, Language: e.Language}
			span.Start, span.End = e.bounds(part.Text)
			text.Spans = append(text.Spans, span)
		}
	}
	return text
}

// withoutMarkup returns the part's text alone, then any addresses that its links hid.
func withoutMarkup(part delivery.Part) []delivery.Part {
	var addresses []string
	for _, span := range decode(part).Spans {
		if span.Style == richtext.Link && !slices.Contains(addresses, span.URL) {
			addresses = append(addresses, span.URL)
		}
	}
	links := richtext.Text{Plain: strings.Join(addresses, "\n")}
	return append([]delivery.Part{{Text: part.Text}}, cut(links, unitsMax)...)
}

// shorter cuts a part into strictly shorter ones, or returns none if it is too short.
func shorter(part delivery.Part) []delivery.Part {
	units := richtext.Units(part.Text)
	if units < unitsMin {
		return nil
	}
	return cut(decode(part), min(units*2/3, unitsMax))
}
