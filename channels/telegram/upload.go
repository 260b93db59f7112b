package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

const (
	photoBytesMax = 10 << 20
	// asDocument is the markup of a picture that Telegram has refused as a photo.
	asDocument = `"document"`
)

// SendFile makes one sendPhoto or sendDocument request.
func (a *adapter) SendFile(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	photo := isPicture(out.Part.File) && len(out.Data) <= photoBytesMax && string(out.Part.Markup) != asDocument
	method, field := "sendDocument", "document"
	if photo {
		method, field = "sendPhoto", "photo"
	}

	var last gate
	sent, failed := submit[receipt](ctx, a.sends, method, form(out, field, &last), sendTimeout)
	if failed == nil {
		return delivery.Outcome{Status: delivery.Sent, MessageID: decimal(sent.MessageID)}
	}
	if failed.code == 0 && last.shut() {
		failed.unsent = true
	}

	// Telegram judges a photo's shape and encoding, and a group may forbid photos alone.
	if photo && failed.code == http.StatusBadRequest && failed.migrateTo == 0 {
		instead := delivery.Part{File: out.Part.File, Markup: json.RawMessage(asDocument)}
		return delivery.Outcome{Status: delivery.Reshaped, Reason: failed.reason, Instead: []delivery.Part{instead}}
	}
	return outcomeOf(failed)
}

// isPicture leaves out GIF, which as a photo would stop moving.
func isPicture(file *delivery.File) bool {
	return slices.Contains([]string{"image/jpeg", "image/png", "image/webp"}, file.MediaType)
}

// form returns an upload's body, whose end lies behind a gate.
func form(out delivery.Outbound, field string, last *gate) *platform.Body {
	file := &platform.Body{Bytes: int64(len(out.Data)), Open: func() io.Reader { return io.MultiReader(bytes.NewReader(out.Data), last) }}

	return platform.Form(func(writer *multipart.Writer) {
		to := addressOf(out.Route)
		_ = writer.WriteField("chat_id", to.Chat)
		if to.Thread != 0 {
			_ = writer.WriteField("message_thread_id", decimal(to.Thread))
		}
		if field == "document" && isPicture(out.Part.File) {
			_ = writer.WriteField("disable_content_type_detection", "true") // or WebP may become a sticker
		}
		// The server takes a name in plain UTF-8, and undoes percent escapes in it.
		escape := strings.NewReplacer("%", "%25", `"`, "%22", `\`, "%5C", "\r", "%0D", "\n", "%0A")
		_, _ = writer.CreateFormFile(field, escape.Replace(cmp.Or(out.Part.File.Name, "file")))
	}, file)
}

// gate is an empty stretch of a body. An upload that breaks before it is surely not
// in the chat, so most broken uploads can be tried again instead of being held.
type gate struct {
	decide sync.Once
	passed bool
}

func (g *gate) Read([]byte) (int, error) {
	if g.decide.Do(func() { g.passed = true }); !g.passed {
		return 0, errors.New("the upload was given up")
	}
	return 0, io.EOF
}

// shut reports whether the body has not passed. If so, it never will.
func (g *gate) shut() bool {
	g.decide.Do(func() {})
	return !g.passed
}
