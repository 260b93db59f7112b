package openai

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

type blobReader func(context.Context, persistence.BlobID) ([]byte, error)

// encodeMessage encodes an entry in a form that strict servers accept, whatever
// is in it: it stays in the transcript, and would spoil every later request.
func (p *provider) encodeMessage(ctx context.Context, entry *agent.Entry, blob blobReader) ([]byte, error) {
	switch entry.Speaker {
	case agent.Assistant:
		return json.Marshal(p.assistantMessage(entry), lenient())
	case agent.ToolResult:
		return json.Marshal(textMessage{
			Role: "tool", CallID: entry.CallID, Content: unlessBlank(entry.Text(), "(no output)"),
		}, lenient())
	}

	for _, part := range entry.Parts {
		if part.Image != nil {
			return encodeWithImages(ctx, entry.Parts, blob)
		}
	}
	return json.Marshal(textMessage{Role: "user", Content: unlessBlank(entry.Text(), "(empty message)")}, lenient())
}

type textMessage struct {
	Role    string `json:"role"`
	CallID  string `json:"tool_call_id,omitzero"`
	Content string `json:"content"`
}

type assistantMessage struct {
	Role    string     `json:"role"`
	Content *string    `json:"content"`
	Calls   []sentCall `json:"tool_calls,omitzero"`
	echoed
}

type sentCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra jsontext.Value `json:"extra_content,omitzero"`
}

func (p *provider) assistantMessage(entry *agent.Entry) assistantMessage {
	kept := opaqueFor(p.id, entry.Opaque)
	message := assistantMessage{Role: "assistant", echoed: kept.echoed}

	text := entry.Text()
	if kept.Think != "" {
		text = thinkOpen + kept.Think + thinkClose + "\n\n" + text
	}
	if !isBlank(text) || len(entry.Calls) == 0 {
		message.Content = new(unlessBlank(text, "(no reply)"))
	}

	for _, call := range entry.Calls {
		sent := sentCall{ID: call.ID, Type: "function", Extra: kept.CallExtras[call.ID]}
		sent.Function.Name = validName(call.Name)
		sent.Function.Arguments = validArguments(call.Arguments)
		message.Calls = append(message.Calls, sent)
	}

	switch {
	case p.dialect == dialectDeepSeek && message.ReasoningContent == nil:
		message.ReasoningContent = new("")
	case p.dialect == dialectGemini && len(message.Calls) > 0 && message.Calls[0].Extra == nil:
		message.Calls[0].Extra = jsontext.Value(unsignedCall) // Only the first call is signed.
	}
	return message
}

// validName replaces the characters that servers refuse in a tool's name, which
// a model may have made up.
func validName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, cmp.Or(name, "unnamed"))
}

// validArguments wraps what is not a JSON object, so the model still sees its mistake.
func validArguments(arguments string) string {
	switch {
	case isBlank(arguments):
		return "{}"
	case isObject(jsontext.Value(arguments)):
		return arguments
	}
	return string(appendString([]byte(`{"malformed_arguments":`), arguments)) + "}"
}

type sentPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitzero"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

func encodeWithImages(ctx context.Context, parts []agent.Part, blob blobReader) ([]byte, error) {
	var content []sentPart
	for _, part := range parts {
		if !isBlank(part.Text) {
			content = append(content, sentPart{Type: "text", Text: part.Text})
		}
		if part.Image != nil {
			image, err := imagePart(ctx, part.Image, blob)
			if err != nil {
				return nil, err
			}
			content = append(content, image)
		}
	}
	return json.Marshal(struct {
		Role    string     `json:"role"`
		Content []sentPart `json:"content"`
	}{"user", content}, lenient())
}

func imagePart(ctx context.Context, image *agent.Image, blob blobReader) (sentPart, error) {
	part := sentPart{Type: "image_url"}
	if image.URL != "" {
		part.Image.URL = image.URL
		return part, nil
	}

	data, err := blob(ctx, image.Blob)
	if errors.Is(err, persistence.ErrNoBlob) {
		return sentPart{Type: "text", Text: "(an image that is no longer stored)"}, nil
	}
	if err != nil {
		return part, &agent.ModelError{Failure: agent.Transient, Reason: "a stored image could not be read"}
	}
	mediaType := cmp.Or(image.MediaType, http.DetectContentType(data))
	part.Image.URL = "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
	return part, nil
}

func isObject(value jsontext.Value) bool { return value.Kind() == '{' && value.IsValid(lenient()) }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func unlessBlank(text, placeholder string) string {
	if isBlank(text) {
		return placeholder
	}
	return text
}
