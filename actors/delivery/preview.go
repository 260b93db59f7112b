package delivery

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// NoReply is how a model chooses silence. What may yet become it is never previewed.
const NoReply = "NO_REPLY"

const (
	// previewDelay spares a quick answer the cost of a draft that nobody would see.
	previewDelay = 300 * time.Millisecond
	// previewGap is the least time between two drafts of one answer.
	previewGap = time.Second
	// previewRenewal is when a draft is shown again unchanged. Telegram drops one after 30 s.
	previewRenewal = 20 * time.Second
	// previewTick is how often a preview looks whether a draft is due.
	previewTick = 200 * time.Millisecond
	// previewQuiet is the least time between two drafts in one chat. It is a tick short
	// of previewGap, so that the answers in a chat's threads take turns.
	previewQuiet = previewGap - previewTick
)

// Preview shows one answer in its chat while it is being written. It stores nothing
// and makes no message, so it can neither lose nor repeat one.
//
// A draft goes through the chat's lane, which takes it only when idle and sends no
// message until it is over. Its text is taken at the last moment, so none follows
// a reply that was queued after [Preview.Stop].
//
// A nil Preview shows nothing.
type Preview struct {
	service *Service
	tenant  persistence.Tenant
	route   Route
	id      int64

	mu      sync.Mutex
	text    markdownTail
	timer   *time.Timer // nil until there is text
	changed bool        // since the last draft that was shown
	tried   time.Time
	stopped bool
}

// Preview returns a preview for one answer, which the caller must stop. While hooks
// see replies it shows nothing, since they may hold back what it would show.
func (s *Service) Preview(tenant persistence.Tenant, route Route) *Preview {
	if s.hooks(tenant).SeesReplies() {
		return nil
	}
	return &Preview{service: s, tenant: tenant, route: route, id: s.drafts.Add(1)}
}

// Add appends to the answer. It waits for no I/O.
func (p *Preview) Add(text string) {
	if p == nil || text == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	p.text.add(text)
	p.changed = true
	if p.timer == nil {
		p.timer = time.AfterFunc(previewDelay, p.tick)
	}
}

// Stop ends the preview, and may be called again. Call it before the reply is
// queued. What is on show stays until the next message, or until the platform drops it.
func (p *Preview) Stop() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped, p.text = true, nil
	if p.timer != nil {
		p.timer.Stop()
	}
}

// tick asks the lane for a turn. If it gets none, the next tick asks again.
func (p *Preview) tick() {
	p.mu.Lock()
	due := p.due()
	if !p.stopped {
		p.timer.Reset(previewTick)
	}
	p.mu.Unlock()

	switch {
	case !due:
	case p.service.runtime.Holds(actors.Home(p.tenant)):
		p.service.lanes.Post(p.tenant, laneName(p.route), message{preview: p}, func(error) {})
	default:
		p.showElsewhere()
	}
}

// due needs the lock.
func (p *Preview) due() bool {
	gap := previewRenewal
	if p.changed {
		gap = previewGap
	}
	return !p.stopped && time.Since(p.tried) >= gap && !strings.HasPrefix(NoReply, strings.TrimSpace(string(p.text)))
}

// take returns the text of a draft, if one is still due.
func (p *Preview) take() (markdown string, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.due() {
		return "", false
	}
	p.changed = false
	return string(p.text), true
}

// ended takes what became of a draft.
func (p *Preview) ended(status Status) {
	if status != Sent && status != Wait && status != Transient {
		p.Stop() // After an unknown outcome too: a server that slow could show drafts out of order.
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tried, p.changed = time.Now(), p.changed || status != Sent
}

type (
	showPreview struct {
		preview *Preview
		route   Route
	}
	previewed struct{ Outcome }
)

func (e showPreview) to(l *lane) effect {
	return showPreview{preview: e.preview, route: l.address(e.preview.route)}
}

func (e showPreview) run(ctx context.Context, w worker) result {
	if w.hooks(w.tenant).SeesReplies() { // A reload may have brought one.
		e.preview.Stop()
	}
	markdown, ok := e.preview.take()
	if !ok {
		return previewed{}
	}

	ctx, cancel := context.WithTimeout(ctx, gestureTime)
	defer cancel()
	var outcome Outcome
	defer func() { e.preview.ended(outcome.Status) }() // An adapter that panics is not asked again.
	outcome = w.sender.Preview(ctx, w.tenant, Draft{Route: e.route, ID: e.preview.id, Markdown: markdown})
	return previewed{outcome}
}

func (r previewed) apply(l *lane, tx *tx) {
	switch r.Status {
	case Sent:
		l.quietUntil = tx.Now.Add(previewQuiet)
	case Wait:
		l.pause(tx, r.After)
	}
}
