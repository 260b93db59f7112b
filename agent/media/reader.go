// Package media turns the bytes of an attachment into what a model can read:
// pictures that every provider accepts, the text of documents, and transcripts.
//
// Every file is untrusted. The work on one is bounded in time and memory, and a
// failure is worded for the person who sent it. Nothing is set up before its first use.
package media

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klippa-app/go-pdfium"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/models/transcriber"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/slots"
)

const (
	decodesMax = 3 // pictures and documents at once
	uploadsMax = 8 // recordings at once
	// hostedUploadsMax is for each hosted tenant. Its own transcriber can stall, so these are not shared.
	hostedUploadsMax = 2
	// scansMax is how many pages of one PDF are shown as pictures.
	scansMax = 5
)

var errVideo = errors.New("video is not understood; send a screenshot, or the sound as a voice note")

// Reader reads attachments. It is safe for concurrent use.
type Reader struct {
	transcriber            func() (*transcriber.Transcriber, error)
	decodes, uploads, pdfs slots.Slots
	sandboxes              *sandboxes
	saving                 [64]sync.Mutex // by tag
}

// Reading is what came of an attachment.
type Reading struct {
	// Text is for the model: what the file is, where it is, and what it says. It is never empty.
	Text   string
	Images []Picture
	// Problem is one sentence for the sender, if anything could not be read or kept.
	Problem string
	// Understood says that the model has some of the file's content, whatever the problem.
	Understood bool
	// Transcribed says that a transcriber was paid, and Usage is what it reported, unpriced.
	Transcribed bool
	Usage       agent.Usage
}

// content is what was found in a file.
type content struct {
	text       string
	transcript bool // The text was heard, not read.
	pictures   []Picture
	gap        string // what was left out, and the remedy
	usage      agent.Usage
}

// NewReader returns a reader for a resolved config.
func NewReader(cfg config.Config) *Reader {
	var cache codeCache
	if cfg.StateDir != "" {
		cache = codeCache(filepath.Join(cfg.NodeDir(), "pdfium"))
	}
	shared := Reader{
		decodes: slots.New(decodesMax), uploads: slots.New(uploadsMax), pdfs: slots.New(sandboxesMax),
		sandboxes: &sandboxes{start: func() (pdfium.Pool, error) { return startPDFium(cache) }},
	}
	return shared.For(cfg)
}

// For returns a reader for another config, which shares the PDF engine and the bounds of
// the one from [NewReader]. Hosted tenants take turns at those. It needs no closing.
func (r *Reader) For(cfg config.Config) *Reader {
	next := &Reader{
		transcriber: sync.OnceValues(func() (*transcriber.Transcriber, error) { return newTranscriber(cfg) }),
		decodes:     r.decodes, uploads: r.uploads, pdfs: r.pdfs, sandboxes: r.sandboxes,
	}
	if cfg.Tenancy != nil {
		next.decodes, next.pdfs, next.uploads = r.decodes.Share(), r.pdfs.Share(), slots.New(hostedUploadsMax)
	}
	return next
}

// Read saves an attachment in the inbox of the scope's workspace, unless it is a
// guest's, and reads it. id names the message: with the same id and data, Read can
// run again and saves no second copy. data may be nil if a.Bytes is over the limit.
//
// If ctx ends, the reading says only that it was interrupted.
func (r *Reader) Read(ctx context.Context, scope agent.Scope, id string, a agent.Attachment, data []byte) Reading {
	out := report{kind: cmp.Or(a.Kind, agent.Document), name: safeName(a.Name), room: roomOf(scope)}
	if len(data) == 0 {
		out.failure = cmp.Or(checkSize(a.Bytes), errEmpty)
		return out.reading()
	}
	if out.failure = checkSize(int64(len(data))); out.failure != nil {
		return out.reading()
	}

	out.tag = tagOf(id, data)
	format := formatOf(a.MediaType, data)
	name := out.name
	if name == (fileName{}) {
		name = fileName{strings.ReplaceAll(string(out.kind), " ", "_"), extensionOf(format, data)}
	}
	if scope.Role != config.RoleGuest && scope.Workspace != "" {
		out.path, out.unsaved = r.save(scope, name, out.tag, data)
	}

	out.content, out.failure = r.understand(ctx, a, format, data)
	if out.failure != nil && ctx.Err() != nil {
		out.failure = errors.New("the work was interrupted; send it again")
	}

	if out.path != "" && out.overflows() {
		out.wholePath = out.path
		if out.text != string(data) {
			name.extension += ".txt"
			out.wholePath, out.unsaved = r.save(scope, name, out.tag, []byte(out.text))
		}
	}
	return out.reading()
}

func (r *Reader) save(scope agent.Scope, name fileName, t tag, data []byte) (string, error) {
	lock := &r.saving[int(t[0])%len(r.saving)]
	lock.Lock()
	defer lock.Unlock()

	return save(scope, name, t, data)
}

func (r *Reader) understand(ctx context.Context, a agent.Attachment, format format, data []byte) (content, error) {
	sound := a.Kind == agent.Voice || a.Kind == agent.Audio || strings.HasPrefix(strings.ToLower(a.MediaType), "audio/")

	switch {
	case a.Kind == agent.Video, format == formatVideo, !sound && (format == formatMP4 || format == formatWebM):
		return content{}, errVideo
	case format.transcribable(), format == formatAudio, sound && format == formatUnknown:
		return inSlot(ctx, r.uploads, func() (content, error) { return r.transcribe(ctx, format, data) })
	case format == formatPicture, format == formatHEIF, a.Kind == agent.Photo:
		picture, err := r.Image(ctx, data)
		if err != nil {
			return content{}, err
		}
		return content{pictures: []Picture{picture}}, nil
	}
	return r.readDocument(ctx, format, data, scansMax)
}

func inSlot(ctx context.Context, places slots.Slots, work func() (content, error)) (content, error) {
	if err := places.Take(ctx); err != nil {
		return content{}, err
	}
	defer places.Release()
	return work()
}

func roomOf(scope agent.Scope) int {
	if scope.Room <= 0 {
		return agent.ToolOutputBytesMax
	}
	return min(scope.Room, agent.ToolOutputBytesMax)
}

// extensionOf is for a file that came without a name.
func extensionOf(format format, data []byte) string {
	switch {
	case format == formatText:
		return ".txt"
	case format == formatPDF, format.transcribable():
		return "." + string(format)
	}
	if name, ok := strings.CutPrefix(http.DetectContentType(data), "image/"); ok {
		return "." + strings.Replace(name, "jpeg", "jpg", 1)
	}
	return ""
}
