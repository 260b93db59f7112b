package openclaw

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Event is one record of a transcript.
type Event struct {
	Type    string  `json:"type"`
	ID      string  `json:"id"`
	Message Message `json:"message"`
	Content Content `json:"content"` // of a custom_message
	Summary string  `json:"summary"`
	// FirstKept is the oldest event that the model still reads after a compaction or a reset.
	FirstKept string `json:"firstKeptEntryId"`

	Written      jsontext.Value `json:"timestamp"`
	Parent       jsontext.Value `json:"parentId"` // an id, null for a root, or absent
	Target       string         `json:"targetId"` // of a leaf
	AppendParent string         `json:"appendParentId"`
	AppendMode   string         `json:"appendMode"`

	Time time.Time `json:"-"`
	// Odd says that some part of it had an unknown form, and is left out.
	Odd bool `json:"-"`
}

// Message is what a user, the model or a tool said.
type Message struct {
	Role     string  `json:"role"`
	Content  Content `json:"content"`
	Provider string  `json:"provider"`
	Model    string  `json:"model"`
	CallID   string  `json:"toolCallId"`
	IsError  bool    `json:"isError"`
	Excluded bool    `json:"excludeFromContext"`

	Provenance struct {
		Kind string `json:"kind"`
	} `json:"provenance"`
	Facts struct {
		Sender  string     `json:"senderId"`
		Name    string     `json:"senderName"`
		IsOwner *bool      `json:"senderIsOwner"`
		Media   []struct{} `json:"media"`
	} `json:"__openclaw"`
}

// Content is a message's blocks. A bare string is one of text.
type Content []Block

// Block is text, an image, reasoning or a call.
type Block struct {
	Type      string         `json:"type"`
	Text      string         `json:"text"`
	Data      string         `json:"data"` // base64
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (c *Content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return json.UnmarshalDecode(decoder, (*[]Block)(c))
	}
	*c = Content{{Type: "text"}}
	return json.UnmarshalDecode(decoder, &(*c)[0].Text)
}

// parseEvent takes half of a surrogate pair, as JavaScript leaves when it cuts a string. Tools and
// plugins write what they like into an event, so only text that is no JSON object is damage.
func parseEvent(text []byte, stored time.Time) (*Event, error) {
	e := &Event{Time: stored}
	lenient := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err := json.Unmarshal(text, e, lenient); err != nil {
		if whole := jsontext.Value(text); whole.Kind() != '{' || !whole.IsValid(lenient) {
			return nil, err
		}
		// These semantics pass over what does not fit, and then report the same mistake.
		e = &Event{Time: stored, Odd: true}
		_ = json.Unmarshal(text, e, lenient, jsonv1.ReportErrorsWithLegacySemantics(true))
	}
	var written time.Time
	if json.Unmarshal(e.Written, &written) == nil && written.Unix() > 0 {
		e.Time = written
	}
	if year := e.Time.Year(); year < 1969 || year > 9000 { // No store would take some of these.
		e.Time = time.Unix(0, 0)
	}
	return e, nil
}
