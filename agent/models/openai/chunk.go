package openai

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// chunk is one event of a stream, or the whole of a response that is not streamed.
type chunk struct {
	Choices []choice `json:"choices"`
	Usage   struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	} `json:"usage"`

	Error   *complaint `json:"error"`
	Message *complaint `json:"message"` // an error that has no envelope
}

type choice struct {
	Delta   delta      `json:"delta"`
	Message *delta     `json:"message"`
	Finish  string     `json:"finish_reason"`
	Error   *complaint `json:"error"`
}

// delta is the next piece of the answer.
type delta struct {
	Content content        `json:"content"`
	Refusal string         `json:"refusal"`
	Calls   []callFragment `json:"tool_calls"`

	Reasoning        looseText       `json:"reasoning"`
	ReasoningContent looseText       `json:"reasoning_content"`
	ReasoningDetails []detail        `json:"reasoning_details"`
	Extra            *jsontext.Value `json:"extra_content"`
}

type callFragment struct {
	Index    *int      `json:"index"`
	ID       looseText `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments looseText `json:"arguments"`
	} `json:"function"`
	Extra *jsontext.Value `json:"extra_content"`
}

// looseText is a field that should be a string. Any other value stands for its
// own JSON text, as when a call's arguments are an object.
type looseText struct {
	text  string
	named bool // the field was there, even if null
}

func (t *looseText) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	t.named = true
	if kind := decoder.PeekKind(); kind == '"' || kind == 'n' {
		return json.UnmarshalDecode(decoder, &t.text)
	}
	value, err := decoder.ReadValue()
	t.text = string(value)
	return err
}

// content is a string, or a list of parts.
type content struct {
	text     string
	thinking bool // a part held reasoning, which is not kept
}

func (c *content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return json.UnmarshalDecode(decoder, &c.text)
	}

	var parts []struct {
		Type    string `json:"type"`
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	}
	err := json.UnmarshalDecode(decoder, &parts)

	var text []byte
	for _, part := range parts {
		if part.Type == "thinking" || part.Type == "reasoning" {
			c.thinking = true
		} else {
			text = append(append(text, part.Text...), part.Refusal...)
		}
	}
	c.text = string(text)
	return err
}
