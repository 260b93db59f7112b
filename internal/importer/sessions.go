package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

// waveBytesMax is how much may be read before the import waits for it to be stored.
const waveBytesMax = 16 << 20

// wave stores sessions side by side while the next are read, so that they share the disk's flushes.
type wave struct {
	errgroup.Group
	homes map[session.Name]bool
	bytes int
}

// start waits for a session with the same home, since the first of the two has to get it.
func (w *wave) start(home session.Name, bytes int, store func() error) error {
	if w.homes[home] {
		if err := w.finish(); err != nil {
			return err
		}
	}
	w.Go(store)
	if w.homes[home], w.bytes = true, w.bytes+bytes; w.bytes > waveBytesMax {
		return w.finish()
	}
	return nil
}

func (w *wave) finish() error {
	clear(w.homes)
	w.bytes = 0
	return w.Wait()
}

func (r run) carrySessions(ctx context.Context) error {
	w := &wave{homes: map[session.Name]bool{}}
	w.SetLimit(writersMax)
	arrivals, lost, err := r.readSessions(ctx, w)
	if stored := w.finish(); err != nil || stored != nil {
		return cmp.Or(err, stored)
	}

	left := &r.report.Left
	for _, a := range arrivals {
		if a.added == 0 {
			r.report.Sessions.Earlier++
			continue
		}
		r.report.Sessions.New++
		r.report.Entries += a.added
		if a.at.Route() == nil {
			left.add(a.what, "it goes on in no chat, and only owners can read it, as %s", a.at)
		}
	}
	left.count(lost.passing, "sessions of subagents, jobs and hooks", "no person talked in them")
	left.count(lost.abandoned, "messages on abandoned branches", "a transcript here has one branch")
	left.count(lost.reasoning, "blocks of reasoning", "no provider takes them back in another gateway's request")
	left.count(lost.media, "attachments", "only images of up to 3.75 MiB that a transcript itself holds are imported")
	left.count(lost.cut, "texts over 1 MiB", "they are cut there")
	left.count(lost.unknown, "other parts of transcripts", "they are not text, an image, a call or its result")
	return nil
}

func (r run) readSessions(ctx context.Context, w *wave) (arrivals []*arrival, lost losses, _ error) {
	zone, err := time.LoadLocation(r.effective.Timezone)
	if err != nil {
		return nil, lost, err
	}
	blank := blanker(slices.Concat(r.proposed.Secrets(), r.effective.Secrets(), r.source.KnownSecrets()))

	for _, from := range r.source.Agents {
		if r.file.Agents[from.ID] == nil {
			r.report.Left.count(len(from.Sessions), "the sessions of agent "+from.ID, "OpenClaw's config no longer has that agent")
			continue
		}
		for _, s := range from.Sessions {
			if transient(s.Key) {
				lost.passing++
				continue
			}
			transcript, err := from.Transcript(s)
			if err != nil {
				return nil, lost, err
			}
			h := &history{images: map[*agent.Image][]byte{}, losses: &lost, zone: zone, blank: blank}
			h.read(transcript)
			a := r.arrivalOf(from.ID, s, h)
			if a == nil {
				continue
			}
			arrivals = append(arrivals, a)
			err = w.start(a.home, h.bytes, func() error {
				if err := r.settle(ctx, a, h); err != nil {
					return fmt.Errorf("import the session %q: %w", s.Key, err)
				}
				return nil
			})
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, lost, err
			}
		}
	}
	return arrivals, lost, nil
}

// arrivalOf decides where a session goes. It returns nil for one that is empty, or has to wait.
func (r run) arrivalOf(agentID string, s openclaw.Session, h *history) *arrival {
	if len(h.Entries) == 0 {
		return nil
	}
	id, c := agentID+":"+s.Key, r.chatOf(agentID, s)
	a := &arrival{what: "the session " + id, key: markKey("session", id), aside: ownersName(agentID, s.Key), confidant: r.confidant(c)}
	if !r.adopted(agentID, channelOf(c)) {
		r.report.Left.add(a.what, awaitsConfig)
		return nil
	}

	shared := s.Key == r.mainKey || s.Key == "global"
	if a.home = a.aside; c != nil && (!shared || a.confidant != "") {
		a.home = session.ChatName(agentID, c.Route)
	}
	// Older messages do not say who wrote them, and anyone in a chat but an owner's own could have.
	if s.Chat.Channel != "" && a.confidant == "" {
		h.Least = config.RoleGuest
	}
	return a
}
