package delivery

import (
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Service is the way in to the lanes.
type Service struct {
	runtime *actors.Runtime
	sender  Sender
	hooks   func(persistence.Tenant) hooks.Chain
	log     logrus.FieldLogger
	lanes   *actors.Group[message, effect, fact, result]
	shows   *actors.Topic[shown]
	drafts  atomic.Int64 // the last id given to a preview
}

// New registers the lanes with a runtime, for the boot with a number.
func New(runtime *actors.Runtime, boot int, sender Sender, hooks func(persistence.Tenant) hooks.Chain) *Service {
	s := &Service{runtime: runtime, sender: sender, hooks: hooks, log: runtime.Log.WithField("subsystem", "delivery")}
	s.lanes = actors.Register(runtime, actors.Kind[message, effect, fact, result]{
		Name: KindName,
		Machine: func(persistence.Address) actors.Machine[message, effect, fact, result] {
			return &lane{boot: boot}
		},
		Worker: func(address persistence.Address) actors.Worker[effect, fact, result] {
			return worker{Service: s, tenant: address.Tenant}
		},
	})
	s.shows = actors.NewTopic(runtime, "show", func(_ persistence.NodeID, m shown) { s.showHere(m) })
	return s
}

// Queue hands a Markdown text to its chat's lane, as part of the caller's step,
// and returns the delivery's id. It is split here, unless hooks are to see it
// first. Any buttons go under its last part.
func (s *Service) Queue(w *actors.Writes, route Route, class Class, markdown string, buttons ...Button) string {
	from := Origin{Kind: w.Self().Kind, Name: w.Self().Name}
	return s.queue(w, piece{Class: class, Route: route, From: from, Part: Part{Text: markdown, Buttons: buttons}, Queued: w.Now})
}

// QueueFor is [Service.Queue] for a [Reply] in the name of another actor, which is told if the delivery fails.
// It counts as queued at a time, by which a restored lane tells whether it may have been sent already.
func (s *Service) QueueFor(w *actors.Writes, from Origin, route Route, markdown string, asOf time.Time) string {
	return s.queue(w, piece{Class: Reply, Route: route, From: from, Part: Part{Text: markdown}, Queued: asOf})
}

// QueueFiles is [Service.Queue] for a [Reply] whose text, which may be empty, is
// followed by files. Their blobs must be in the store already.
func (s *Service) QueueFiles(w *actors.Writes, route Route, markdown string, files []File) string {
	from := Origin{Kind: w.Self().Kind, Name: w.Self().Name}
	return s.queue(w, piece{Class: Reply, Route: route, From: from, Part: Part{Text: markdown}, Files: files, Queued: w.Now})
}

// queue takes all of a delivery as one piece.
func (s *Service) queue(w *actors.Writes, p piece) string {
	p.Delivery = w.NewID()

	parts := []Part{p.Part}
	if p.Whole = p.Class == Reply && s.hooks(w.Self().Tenant).SeesReplies(); !p.Whole {
		parts, p.Files = s.split(w.Self().Tenant, p.Route, p.Part.Text, p.Files), nil
		parts[len(parts)-1].Buttons = p.Part.Buttons
	}
	for i, part := range parts {
		p.Number, p.Part = number(i), part
		enqueue(w, &p)
	}
	return p.Delivery
}

func (s *Service) split(tenant persistence.Tenant, route Route, markdown string, files []File) (parts []Part) {
	if len(files) == 0 || strings.TrimSpace(markdown) != "" {
		if parts = s.sender.Split(tenant, route.Channel, markdown); len(parts) == 0 {
			parts = []Part{{Text: markdown}} // It renders as nothing, so its source says more.
		}
	}
	for _, file := range files {
		parts = append(parts, Part{File: &file})
	}
	return parts
}

// Resend asks, as part of the caller's step, for something that is held for a thread
// to be sent again: the batch that a warning's button names, or else the newest.
func Resend(w *actors.Writes, route Route, words string) {
	asked := resend{Route: route, Asked: w.Now}
	if batchName.MatchString(words) {
		asked.Batch = words
	}
	post(w, route, message{Resend: &asked})
}

var batchName = regexp.MustCompile(`^[0-9a-z]{24}(-[0-9.]{5,60})?$`)

// Gesture shows text in a chat, or the typing indicator if text is empty. It is
// best effort: never stored, and dropped unless it can go out at once.
func (s *Service) Gesture(tenant persistence.Tenant, route Route, text string) {
	if m := (shown{Tenant: tenant, Route: route, Text: text}); s.runtime.Holds(actors.Home(tenant)) {
		s.showHere(m)
	} else {
		s.shows.TellHolder(actors.Home(tenant), m)
	}
}
