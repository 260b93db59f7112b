package webhook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
)

const (
	// idBytesMax keeps every store key that is made of ids within its limit. One that
	// was not would fail the commit for all the requests that share it.
	idBytesMax   = 200
	textBytesMax = 1 << 20
	filesMax     = 20
	// fieldBytesMax is where a name or path that a caller gives is cut.
	fieldBytesMax = 255

	shape = `send a JSON object in UTF-8 with the strings "sender" and "text", and optionally the strings "chat", "thread", ` +
		`"name" and "quote", the booleans "group" and "addressed", and "files", a list of {"name", "media_type", "data"} with data in base64`
)

// message is the body of a request that comes in.
type message struct {
	Sender    string `json:"sender"`
	Name      string `json:"name"`
	Text      string `json:"text"`
	Quote     string `json:"quote"`
	Chat      string `json:"chat"`
	Thread    string `json:"thread"`
	Group     bool   `json:"group"`
	Addressed bool   `json:"addressed"`
	Files     []file `json:"files"`
}

var errTooManyFiles = errors.New("too many files")

// countFiles ends a parse at the first file too many. Millions of empty ones fit in a
// body, and would take fifty times its size.
func countFiles() json.Options {
	files := 0
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(*jsontext.Decoder, *file) error {
		if files++; files > filesMax {
			return errTooManyFiles
		}
		return errors.ErrUnsupported // It is then read as usual.
	}))
}

// parse returns the message in a body. Its errors are for the caller.
func parse(body []byte) (m message, err error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	err = json.Unmarshal(body, &m, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true), countFiles())

	misfit, isMisfit := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return m, m.check()
	case errors.Is(err, errTooManyFiles):
		return m, fmt.Errorf("the message has more than %d files; spread them over several", filesMax)
	case isMisfit && errors.Is(err, json.ErrUnknownName):
		return m, fmt.Errorf("the body has an unknown field at %q; %s", agent.Clip(string(misfit.JSONPointer), fieldBytesMax), shape)
	case isMisfit:
		return m, fmt.Errorf("the body has the wrong kind of value at %q; %s", agent.Clip(string(misfit.JSONPointer), fieldBytesMax), shape)
	}
	return m, fmt.Errorf("the body is not valid JSON (%s); %s", agent.Clip(err.Error(), fieldBytesMax), shape)
}

func (m message) check() error {
	switch {
	case m.Sender == "":
		return errors.New(`"sender" is missing; give the id of whoever wrote the message`)
	case m.Group && m.Chat == "":
		return errors.New(`"chat" is missing; give the id of the group`)
	case strings.TrimSpace(m.Text) == "" && len(m.Files) == 0:
		return errors.New(`the message is empty; give "text" or "files"`)
	case len(m.Text)+len(m.Quote) > textBytesMax:
		return fmt.Errorf(`"text" and "quote" come to more than %d MiB; send that much as a file`, textBytesMax>>20)
	}
	for i, f := range m.Files {
		if f.Data == nil {
			return fmt.Errorf(`file %d has no "data"; give its bytes in base64`, i+1)
		}
	}
	return cmp.Or(checkID(`"sender"`, m.Sender), checkID(`"chat"`, m.Chat), checkID(`"thread"`, m.Thread))
}

func checkID(field, id string) error {
	if len(id) > idBytesMax || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return fmt.Errorf("%s cannot be an id; give at most %d bytes of UTF-8 with no control characters", field, idBytesMax)
	}
	return nil
}

// inbound returns the message as the host takes it, less its files.
func (m message) inbound(id string, now time.Time) channels.Inbound {
	return channels.Inbound{
		ID: id, Time: now,
		Chat: cmp.Or(m.Chat, m.Sender), Thread: m.Thread, Group: m.Group, Addressed: m.Addressed || channels.IsCommand(m.Text),
		SenderID: m.Sender, SenderName: agent.Clip(m.Name, fieldBytesMax),
		Text: m.Text, Quote: m.Quote,
	}
}
