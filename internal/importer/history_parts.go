package importer

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
	"github.com/holdfast-gateway/holdfast/internal/pictures"
)

const (
	textBytesMax = 1 << 20
	// imageBytesMax is what the strictest provider takes, once it is in base64.
	imageBytesMax = 5 << 20 * 3 / 4
	// secretBytesLeast keeps a placeholder such as "none" from being blanked in every message.
	secretBytesLeast = 12

	lostFile = "(A file came with this, and was not imported.)"
)

// blanker returns what takes secrets out of a text.
func blanker(secrets []string) func(string) string {
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < secretBytesLeast })
	return agent.Redactor(secrets)
}

// text returns nothing for what is blank, which some providers refuse.
func (h *history) text(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	text = h.blank(text)
	if h.bytes += len(text); len(text) > textBytesMax {
		h.losses.cut++
	}
	return agent.Clip(text, textBytesMax)
}

// parts returns a message's text and images. Reasoning is signed for the request that it came from.
func (h *history) parts(content openclaw.Content) (parts []agent.Part) {
	for _, block := range content {
		switch block.Type {
		case "text":
			parts = append(parts, agent.Text(h.text(block.Text))...)
		case "image":
			parts = append(parts, h.image(block.Data))
		case "thinking":
			h.losses.reasoning++
		case "toolCall":
		default:
			h.losses.unknown++
		}
	}
	return parts
}

func (h *history) image(encoded string) agent.Part {
	data, err := base64.StdEncoding.DecodeString(encoded)
	image := &agent.Image{MediaType: http.DetectContentType(data)}
	if err != nil || len(data) > imageBytesMax || !pictures.Accepted(image.MediaType) {
		h.losses.media++
		return agent.Part{Text: lostFile}
	}
	h.images[image], h.bytes = data, h.bytes+len(data)
	return agent.Part{Image: image}
}
