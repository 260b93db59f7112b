package platform

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
)

const downloadTimeout = 20 * time.Second

// KindOf returns what a file of a media type is taken for. Only its platform can tell a voice note.
func KindOf(mediaType string) agent.Kind {
	switch family, _, _ := strings.Cut(strings.ToLower(mediaType), "/"); family {
	case "image":
		return agent.Photo
	case "audio":
		return agent.Audio
	case "video":
		return agent.Video
	}
	return agent.Document
}

// Download gets an attachment's bytes from a service. Its error is a [channels.FetchError].
func (c *Client) Download(ctx context.Context, service string, r Request, attachment agent.Attachment) ([]byte, error) {
	if attachment.Bytes > agent.AttachmentBytesMax {
		return nil, channels.TooLarge(agent.AttachmentBytesMax)
	}
	r.Timeout, r.BytesMax = downloadTimeout+TransferTime(attachment.Bytes), agent.AttachmentBytesMax+1
	switch response, broken := c.Do(ctx, r); {
	case broken != nil && broken.barred:
		return nil, channels.FetchError{Reason: broken.Reason}
	case broken != nil: // Its reason would tell the chat of the gateway's network.
		return nil, channels.FetchError{Reason: "the connection to " + service + " failed or was too slow", Passing: true}
	case response.Status != http.StatusOK:
		passing := response.Status >= 500 || response.Status == http.StatusTooManyRequests
		return nil, channels.FetchError{Reason: fmt.Sprintf("%s did not hand it over (HTTP %d)", service, response.Status), Passing: passing}
	case len(response.Body) > agent.AttachmentBytesMax:
		return nil, channels.TooLarge(agent.AttachmentBytesMax)
	default:
		return response.Body, nil
	}
}
