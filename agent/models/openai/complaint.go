package openai

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	complaintBytesMax = 64 << 10
	complaintDepthMax = 16
	retryAfterMax     = 24 * time.Hour
)

// complaint is an error as a server reported it. It may hold secrets.
type complaint struct {
	status     int // the HTTP status, or one that the body names; 0 if neither
	message    string
	labels     string // its codes and types
	structured bool   // it came as JSON
	retryAfter time.Duration
}

func (c *complaint) Error() string { return c.message }

// present is false for the empty errors that some servers put on good chunks.
func (c *complaint) present() bool {
	return c != nil && (c.message != "" || c.status != 0 || strings.Trim(c.labels, " 0") != "")
}

func readComplaint(reply *http.Response) *complaint {
	// The status says enough if the body breaks off.
	body, _ := io.ReadAll(io.LimitReader(reply.Body, complaintBytesMax))
	c := parseComplaint(body)
	c.status, c.retryAfter = reply.StatusCode, retryAfter(reply.Header, time.Now())
	return c
}

// parseComplaint reads JSON of any shape, or plain text. A web page says nothing of use.
func parseComplaint(body []byte) *complaint {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	var c complaint
	if json.Unmarshal(body, &c, lenient()) == nil {
		c.structured = true
		return &c
	}
	if bytes.HasPrefix(body, []byte("<")) {
		return &complaint{}
	}
	return &complaint{message: string(body)}
}

// UnmarshalJSONFrom takes a string, an object, or a list of either, under any
// of the names that servers wrap them in.
func (c *complaint) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	switch kind := decoder.PeekKind(); {
	case decoder.StackDepth() > complaintDepthMax:
	case kind == '"':
		return json.UnmarshalDecode(decoder, &c.message)
	case kind == '{':
		return c.decodeObject(decoder)
	case kind == '[':
		var list []complaint
		err := json.UnmarshalDecode(decoder, &list)
		if len(list) > 0 {
			*c = list[0]
		}
		return err
	}
	return decoder.SkipValue()
}

func (c *complaint) decodeObject(decoder *jsontext.Decoder) error {
	var object struct {
		Error    complaint `json:"error"`
		Message  complaint `json:"message"`
		Detail   complaint `json:"detail"`
		Msg      complaint `json:"msg"`
		Metadata complaint `json:"metadata"` // OpenRouter's, with the vendor's own error in raw
		Raw      complaint `json:"raw"`
		Code     looseText `json:"code"`
		Type     looseText `json:"type"`
		Status   looseText `json:"status"`
	}
	if err := json.UnmarshalDecode(decoder, &object); err != nil {
		return err
	}

	c.message = cmp.Or(object.Error.message, object.Message.message, object.Detail.message,
		object.Msg.message, object.Raw.message)
	if cause := object.Metadata.message; cause != "" && len(cause) <= complaintBytesMax {
		c.message += ": " + cmp.Or(parseComplaint([]byte(cause)).message, "no details")
	}
	c.labels = strings.Join([]string{object.Error.labels, object.Code.text, object.Type.text, object.Status.text}, " ")
	c.status = cmp.Or(object.Error.status, errorStatus(object.Code.text), errorStatus(object.Status.text))
	return nil
}

func errorStatus(code string) int {
	if status, _ := strconv.Atoi(code); 400 <= status && status < 600 {
		return status
	}
	return 0
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	var seconds float64
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = milliseconds / 1000
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = date.Sub(now).Seconds()
	} else {
		seconds, _ = strconv.ParseFloat(header.Get("Retry-After"), 64)
	}
	if seconds > 0 {
		return time.Duration(min(seconds, retryAfterMax.Seconds()) * float64(time.Second))
	}
	return 0
}
