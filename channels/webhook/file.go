package webhook

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// file is a file in a body, coming in or going out.
type file struct {
	Name      string   `json:"name"`
	MediaType string   `json:"media_type,omitempty"`
	Data      contents `json:"data"`
}

// contents is bytes in base64, which may be broken into lines as base64(1) does.
type contents []byte

func (c *contents) UnmarshalText(text []byte) (err error) {
	*c, err = base64.StdEncoding.AppendDecode([]byte{}, text)
	return err
}

func (f file) attachment(id persistence.BlobID) agent.Attachment {
	return agent.Attachment{
		Ref: string(id), Kind: platform.KindOf(f.MediaType), Bytes: int64(len(f.Data)),
		Name: agent.Clip(f.Name, fieldBytesMax), MediaType: agent.Clip(f.MediaType, fieldBytesMax),
	}
}

// keep puts a message's files on disk, and returns it with references to them.
func (in *intake) keep(ctx context.Context, message channels.Inbound, files []file) (channels.Inbound, error) {
	keeper, able := in.inbox.(channels.Keeper)
	if !able && len(files) > 0 {
		return message, errors.New("the inbox keeps no files")
	}
	for _, f := range files {
		id, err := keeper.Keep(ctx, message, f.Data)
		if err != nil {
			return message, err
		}
		message.Attachments = append(message.Attachments, f.attachment(id))
	}
	return message, nil
}

// kept reads a file from the gateway's own store.
func (a *adapter) kept(ctx context.Context, id persistence.BlobID) ([]byte, error) {
	if in := a.intake.Load(); in != nil {
		if keeper, able := in.inbox.(channels.Keeper); able {
			return keeper.Kept(ctx, id)
		}
	}
	return nil, errNotListening
}

// Fetch returns a file that was stored as it came in. It makes no request.
func (a *adapter) Fetch(ctx context.Context, attachment agent.Attachment) ([]byte, error) {
	switch data, err := a.kept(ctx, persistence.BlobID(attachment.Ref)); {
	case errors.Is(err, persistence.ErrNoBlob):
		return nil, channels.FetchError{Reason: "the gateway has no copy of it; send it again"}
	case err != nil:
		a.log.WithError(err).Warn("a file that came in could not be read")
		return nil, channels.FetchError{Reason: "the gateway could not read its own copy", Passing: true}
	default:
		return data, nil
	}
}
