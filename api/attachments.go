package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/pictures"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Upload is a file that comes with a message.
type Upload struct {
	Name      string `json:"name" maxLength:"255"`
	MediaType string `json:"media_type,omitempty" maxLength:"255"`
	Data      []byte `json:"data"`
}

func (u Upload) kind() agent.Kind {
	switch given := strings.ToLower(u.MediaType); {
	case pictures.Accepted(given):
		return agent.Photo
	case strings.HasPrefix(given, "audio/"):
		return agent.Audio
	case strings.HasPrefix(given, "video/"):
		return agent.Video
	}
	return agent.Document
}

// content returns what a repeat of the message must have in common with it.
func (m Message) content() []byte {
	content := []byte(m.Text)
	for _, upload := range m.Attachments {
		content = fmt.Appendf(content, "\xff%q%x", upload.Name, sha256.Sum256(upload.Data)) // No text holds that byte.
	}
	return content
}

// attach names a message's files in a submission. They are stored only if it is admitted, so
// that a repeat, or one that a quota refuses, takes no room.
func attach(sub *session.Submission, uploads []Upload) error {
	if len(uploads) == 0 {
		return nil
	}
	input := &sub.Input
	if !slices.Contains([]session.Command{"", session.CommandNew, session.CommandReset}, input.Command) {
		return invalid("attachments", "/%s takes no attachments; send them in a message of their own", input.Command)
	}
	for _, upload := range uploads {
		if len(upload.Data) == 0 {
			return invalid("attachments", "the attachment %q is empty; leave it out", upload.Name)
		}
		blob, err := persistence.NewBlobID(upload.Data)
		if err != nil {
			return err
		}
		input.Attachments = append(input.Attachments, agent.Attachment{
			Blob: blob, Kind: upload.kind(), Name: upload.Name, MediaType: upload.MediaType, Bytes: int64(len(upload.Data)),
		})
		sub.Blobs = append(sub.Blobs, upload.Data)
	}
	return nil
}

type readBlobInput struct {
	SessionPath
	Entry uint64 `path:"entry" minimum:"1"`
	Blob  string `path:"blob" maxLength:"100"`
}

// readBlob goes by way of an entry, so that a caller gets only the files of sessions that it may read.
func (r routes) readBlob(ctx context.Context, who caller, in *readBlobInput) (*huma.StreamResponse, error) {
	name, err := who.nameOf(in.SessionPath)
	if err != nil {
		return nil, err
	}
	entries, err := r.Sessions.Entries(ctx, who.tenant, name, session.Page{After: in.Entry - 1, Limit: 1})
	if err != nil {
		return nil, err
	}
	blob := persistence.BlobID(in.Blob)
	if len(entries) == 0 || entries[0].Seq != in.Entry || !holdsBlob(entries[0], blob) {
		return nil, &problem{status: http.StatusNotFound, code: "not_found", message: "that entry of the session has no such file"}
	}
	data, err := r.Runtime.Store.Blob(ctx, who.tenant, blob)
	if err != nil {
		return nil, err
	}
	done, err := r.hold(who, len(data))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, done)

	return &huma.StreamResponse{Body: func(hctx huma.Context) {
		_, to := humago.Unwrap(hctx)
		// Whatever it holds, no browser may show it or run it.
		to.Header().Set("Content-Disposition", "attachment")
		to.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
		sendBytes(to, bytes.NewReader(data), int64(len(data)))
	}}, nil
}

func holdsBlob(entry agent.Entry, blob persistence.BlobID) bool {
	return slices.ContainsFunc(entry.Attachments, func(a agent.Attachment) bool { return a.Blob == blob }) ||
		slices.ContainsFunc(entry.Parts, func(p agent.Part) bool { return p.Image != nil && p.Image.Blob == blob })
}
