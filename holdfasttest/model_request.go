package holdfasttest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ModelRequest is what a [Model] was asked.
type ModelRequest struct {
	Model    string
	Messages []ModelMessage // never empty; the system prompt, if any, is the first
	Tools    []string       // the names of the tools on offer
	Body     []byte

	// Gone is closed when the client hangs up, or once the reply is written.
	Gone <-chan struct{}

	stream bool
}

// ModelMessage is one message of a request.
type ModelMessage struct {
	Role   string // system, user, assistant or tool
	Text   string
	Images []string    // their URLs
	Calls  []ModelCall // assistant
	CallID string      // tool
}

// ModelCall is a call to a tool.
type ModelCall struct {
	ID        string // in a reply, an empty one is generated
	Name      string
	Arguments string // JSON text, sent as it is
}

// Last returns the newest message.
func (r *ModelRequest) Last() ModelMessage { return r.Messages[len(r.Messages)-1] }

// LastUserText returns the text of the newest user message, or "" if there is none.
func (r *ModelRequest) LastUserText() string {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "user" {
			return message.Text
		}
	}
	return ""
}

func parseModelRequest(body []byte) (*ModelRequest, error) {
	var wire struct {
		Model    string
		Stream   bool
		Messages []modelWireMessage
		Tools    []struct{ Function struct{ Name string } }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, fmt.Errorf("malformed request: %w", err)
	}
	if len(wire.Messages) == 0 {
		return nil, errors.New("the request has no messages")
	}

	request := &ModelRequest{Model: wire.Model, Body: body, stream: wire.Stream}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, message := range wire.Messages {
		request.Messages = append(request.Messages, message.typed())
	}
	return request, checkModelPairs(request.Messages)
}

// checkModelPairs requires each call to have exactly one result, with nothing
// but other results between the two.
func checkModelPairs(messages []ModelMessage) error {
	open := map[string]bool{}
	for i, message := range messages {
		switch {
		case message.Role == "tool" && !open[message.CallID]:
			return fmt.Errorf("messages[%d] is a result for %q, which is not an open tool call", i, message.CallID)
		case message.Role == "tool":
			delete(open, message.CallID)
		case len(open) > 0:
			return fmt.Errorf("messages[%d] has role %s, but a tool call before it has no result", i, message.Role)
		}
		for _, call := range message.Calls {
			open[call.ID] = true
		}
	}
	if len(open) > 0 {
		return errors.New("the request ends with a tool call that has no result")
	}
	return nil
}

type modelWireMessage struct {
	Role    string
	Content modelWireContent
	Calls   []modelWireCall `json:"tool_calls"`
	CallID  string          `json:"tool_call_id"`
}

func (m modelWireMessage) typed() ModelMessage {
	message := ModelMessage{Role: m.Role, CallID: m.CallID}

	var texts []string
	for _, part := range m.Content {
		if part.Image.URL != "" {
			message.Images = append(message.Images, part.Image.URL)
		} else {
			texts = append(texts, part.Text)
		}
	}
	message.Text = strings.Join(texts, "\n")

	for _, call := range m.Calls {
		message.Calls = append(message.Calls, ModelCall{
			ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments,
		})
	}
	return message
}

// modelWireContent is a string or a list of parts on the wire.
type modelWireContent []modelWirePart

type modelWirePart struct {
	Text  string
	Image struct{ URL string } `json:"image_url"`
}

func (c *modelWireContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = make(modelWireContent, 1)
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]modelWirePart)(c))
}

type modelWireCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id,omitempty"`
	Type     string `json:"type,omitempty"`
	Function struct {
		Name      string `json:"name,omitempty"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}
