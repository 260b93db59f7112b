package openai

import (
	"context"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdfast-gateway/holdfast/agent"
)

// encodeRequest builds the body from each message's kept encoding. All that can
// differ between the requests of a session comes last, so each one extends the
// bytes of the one before.
func (p *provider) encodeRequest(ctx context.Context, req *agent.Request) ([]byte, error) {
	for _, message := range req.Messages {
		if message.Wire.Provider == p.id && message.Wire.Bytes != nil {
			continue
		}
		encoded, err := p.encodeMessage(ctx, &message.Entry, req.Blob)
		if err != nil {
			return nil, err
		}
		message.Wire = agent.Wire{Provider: p.id, Bytes: encoded}
	}

	body := make([]byte, 0, estimateSize(req))
	body = appendString(append(body, `{"model":`...), req.Model)
	body = append(body, `,"stream":true,"stream_options":{"include_usage":true}`...)
	body = appendTools(body, req.Tools)
	body = appendMessages(body, req.System, req.Messages)
	body, err := appendOptions(body, req.Options, p.dialect.outputLimitField(req.Model))
	return append(body, '}'), err
}

// estimateSize leaves room for field names and escapes, so the body seldom grows.
func estimateSize(req *agent.Request) int {
	size := 256 + len(req.System)*9/8
	for _, tool := range req.Tools {
		size += 160 + len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range req.Messages {
		size += 1 + len(message.Wire.Bytes)
	}
	return size
}

func appendTools(body []byte, tools []agent.ToolSpec) []byte {
	if len(tools) == 0 {
		return body // Strict servers refuse an empty list.
	}
	body = append(body, `,"tools":[`...)
	for _, tool := range tools {
		body = append(appendComma(body), `{"type":"function","function":{"name":`...)
		body = appendString(body, tool.Name)
		body = appendString(append(body, `,"description":`...), tool.Description)
		body = append(append(body, `,"parameters":`...), tool.Parameters...)
		if len(tool.Parameters) == 0 {
			body = append(body, `{"type":"object","properties":{}}`...)
		}
		body = append(body, `}}`...)
	}
	return append(body, ']')
}

func appendMessages(body []byte, system string, messages []*agent.Message) []byte {
	body = append(body, `,"messages":[`...)
	if system != "" {
		body = appendString(append(body, `{"role":"system","content":`...), system)
		body = append(body, '}')
	}
	for _, message := range messages {
		body = append(appendComma(body), message.Wire.Bytes...)
	}
	return append(body, ']')
}

func appendOptions(body []byte, options agent.Options, limitField string) ([]byte, error) {
	if options.MaxTokens > 0 {
		body = append(appendString(append(body, ','), limitField), ':')
		body = strconv.AppendInt(body, int64(options.MaxTokens), 10)
	}

	object, err := json.Marshal(struct {
		Temperature    *float64       `json:"temperature,omitzero"`
		TopP           *float64       `json:"top_p,omitzero"`
		Seed           *int64         `json:"seed,omitzero"`
		Stop           []string       `json:"stop,omitempty"`
		ResponseFormat jsontext.Value `json:"response_format,omitempty"`
	}{options.Temperature, options.TopP, options.Seed, options.Stop, jsontext.Value(options.ResponseFormat)}, lenient())
	if err != nil {
		return nil, &agent.ModelError{Failure: agent.Rejected, Reason: "the request's options are not valid JSON"}
	}
	if members := object[1 : len(object)-1]; len(members) > 0 {
		body = append(append(body, ','), members...)
	}
	return body, nil
}

// appendComma separates the next element of a list from the one before, if any.
func appendComma(body []byte) []byte {
	if body[len(body)-1] == '[' {
		return body
	}
	return append(body, ',')
}

func appendString(body []byte, text string) []byte {
	// The only error is for invalid UTF-8, which has been replaced by then.
	body, _ = jsontext.AppendQuote(body, text)
	return body
}

// lenient keeps one bad byte or repeated name from failing a whole message.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
