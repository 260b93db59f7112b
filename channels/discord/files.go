package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

const (
	flagVoiceMessage = 1 << 13
	// refFormat names a channel, a message and its attachment. The address is left out, since it expires.
	refFormat = "%d/%d/%d"
)

type attachment struct {
	ID        snowflake `json:"id"`
	Filename  string    `json:"filename"`
	Title     string    `json:"title"` // the name as it was given, less its extension, if Discord changed it
	MediaType string    `json:"content_type"`
	Bytes     int64     `json:"size"`
	URL       string    `json:"url"`
}

// files returns m's attachments, to be fetched through holder: m itself, or the message that forwards it.
func (m *message) files(holder *message) (files []agent.Attachment) {
	for _, file := range m.Attachments {
		name := file.Filename
		if dot := strings.LastIndexByte(name, '.'); file.Title != "" && dot >= 0 {
			name = strings.TrimSuffix(file.Title, name[dot:]) + name[dot:]
		}
		kind := platform.KindOf(file.MediaType)
		if m.Flags&flagVoiceMessage != 0 {
			kind = agent.Voice
		}
		files = append(files, agent.Attachment{
			Ref:       fmt.Sprintf(refFormat, holder.Channel, holder.ID, file.ID),
			Kind:      kind,
			Name:      name,
			MediaType: file.MediaType,
			Bytes:     file.Bytes,
		})
	}
	return files
}

// Fetch reads the message again for a fresh address, and downloads that without the token.
func (a *adapter) Fetch(ctx context.Context, wanted agent.Attachment) ([]byte, error) {
	var channel, holder, id snowflake
	if _, err := fmt.Sscanf(wanted.Ref, refFormat, &channel, &holder, &id); err != nil {
		return nil, channels.FetchError{Reason: "it did not come from Discord"}
	}
	m, failed := get[message](ctx, a, inChannel("message", channel, "/messages/"+holder.String()))
	switch {
	case failed == nil, failed.code == codeUnknownMessage:
	case failed.final():
		return nil, channels.FetchError{Reason: "Discord did not hand it over: " + failed.Reason}
	default: // Its reason could tell the chat of the gateway's network.
		return nil, channels.FetchError{Reason: "Discord did not hand it over just now", Passing: true}
	}

	files := m.Attachments
	for _, forwarded := range m.Forwarded {
		files = append(files, forwarded.Message.Attachments...)
	}
	i := slices.IndexFunc(files, func(file attachment) bool { return file.ID == id })
	switch {
	case i < 0:
		return nil, channels.FetchError{Reason: "it has been deleted; send it again"}
	case !a.hosts(files[i].URL):
		return nil, channels.FetchError{Reason: "it is not kept on Discord's own servers"}
	}
	return a.client.Download(ctx, service, platform.Request{URL: files[i].URL, Header: http.Header{"User-Agent": {userAgent}}}, wanted)
}

// hosts reports whether an address is Discord's, or that of the server in api_url.
func (a *adapter) hosts(address string) bool {
	u, err := url.Parse(address)
	return err == nil && slices.Contains(
		[]string{"https://cdn.discordapp.com", "https://media.discordapp.net", a.api.Scheme + "://" + a.api.Host}, u.Scheme+"://"+u.Host)
}

// SendFile makes one request.
func (a *adapter) SendFile(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	return a.post(ctx, out, platform.Form(func(form *multipart.Writer) {
		payload, _ := json.Marshal(draftOf(out)) // plain data cannot fail
		_ = form.WriteField("payload_json", string(payload))
		_, _ = form.CreateFormFile("files[0]", cmp.Or(out.Part.File.Name, "file"))
	}, platform.Bytes("", out.Data)))
}
