package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

const imagesMax = 8

// render turns a result into what the model reads and sees.
func render(ctx context.Context, scope agent.Scope, result *sdk.CallToolResult) (string, error) {
	if result.NeedsInput() {
		return "", errors.New("the tool stopped to ask the client for more input, which Holdfast cannot give")
	}

	var parts []string
	r := renderer{show: scope.Show}
	for _, content := range result.Content {
		parts = append(parts, r.part(ctx, content))
	}
	if result.StructuredContent != nil {
		if data := plainjson.Encode(result.StructuredContent); !repeats(data, parts) {
			parts = append(parts, string(data))
		}
	}

	text := strings.Join(parts, "\n")
	switch {
	case result.IsError:
		return text, errors.New("the tool reported a failure")
	case text == "":
		return "[no output]", nil
	}
	return text, nil
}

// repeats reports whether structured content is already among the parts. Servers are
// asked to send it as text too, and many wrap a plain text in an object of one field.
func repeats(data json.RawMessage, parts []string) bool {
	var fields map[string]string
	if json.Unmarshal(data, &fields) == nil && len(fields) == 1 {
		for _, text := range fields {
			if slices.Contains(parts, text) {
				return true
			}
		}
	}
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Equal(plainjson.Respell([]byte(part)), data) })
}

type renderer struct {
	show   func(context.Context, []byte) error
	images int
}

func (r *renderer) part(ctx context.Context, content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ImageContent:
		return r.image(ctx, c.MIMEType, c.Data)
	case *sdk.AudioContent:
		return leftOut(c.MIMEType, c.Data, "sound cannot be played")
	case *sdk.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[link to %s: %s] %s", c.Name, c.URI, c.Description))
	case *sdk.EmbeddedResource:
		if c.Resource != nil {
			return fmt.Sprintf("[resource %s]\n%s", c.Resource.URI, r.resource(ctx, c.Resource))
		}
	}
	return "[content of a kind that cannot be read]"
}

func (r *renderer) resource(ctx context.Context, resource *sdk.ResourceContents) string {
	switch blob := resource.Blob; {
	case len(blob) == 0:
		return resource.Text
	case strings.HasPrefix(resource.MIMEType, "image/"):
		return r.image(ctx, resource.MIMEType, blob)
	case utf8.Valid(blob) && !slices.Contains(blob, 0):
		return string(blob)
	default:
		return leftOut(resource.MIMEType, blob, "it is not text")
	}
}

func (r *renderer) image(ctx context.Context, mimeType string, data []byte) string {
	if r.show == nil {
		return leftOut(mimeType, data, "pictures cannot be shown here")
	}
	if r.images++; r.images > imagesMax {
		return leftOut(mimeType, data, fmt.Sprintf("a result shows at most %d pictures", imagesMax))
	}
	if err := r.show(ctx, data); err != nil {
		return leftOut(mimeType, data, err.Error())
	}
	return fmt.Sprintf("[%s, shown]", mimeType)
}

func leftOut(mimeType string, data []byte, reason string) string {
	return fmt.Sprintf("[%d bytes of %s left out: %s]", len(data), mimeType, reason)
}
