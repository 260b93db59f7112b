package importer

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// progress is a session's mark: where its first entries are, and which they were.
type progress struct {
	Name    session.Name `json:"name"`
	Through int          `json:"through"`
	Outline uint64       `json:"outline,string"`
}

// extendOutline identifies entries by who spoke when, which no change of the config alters.
// It takes the outline of those before them.
func extendOutline(outline uint64, entries []agent.Entry) uint64 {
	for i := range entries {
		step := binary.BigEndian.AppendUint64([]byte(entries[i].Speaker), uint64(entries[i].Time.UnixMilli()))
		sum := sha256.Sum256(binary.BigEndian.AppendUint64(step, outline))
		outline = binary.BigEndian.Uint64(sum[:])
	}
	return outline
}

func (p progress) begins(entries []agent.Entry) bool {
	return p.Through <= len(entries) && p.Outline == extendOutline(0, entries[:p.Through])
}

func (r run) carrySessions(ctx context.Context) error {
	zone, err := time.LoadLocation(r.effective.Timezone)
	if err != nil {
		return err
	}
	var lost losses
	var passing int
	redact := newRedactor(append(r.proposed.Secrets(), r.effective.Secrets()...))

	for _, a := range r.source.Agents {
		if r.file.Agents[a.ID] == nil {
			r.report.Left.count(len(a.Sessions), "the sessions of agent "+a.ID, "OpenClaw's config no longer has that agent")
			continue
		}
		for _, s := range a.Sessions {
			if transient(s.Key) {
				passing++
				continue
			}
			transcript, err := a.Transcript(s)
			if err != nil {
				return err
			}
			h := &history{images: map[*agent.Image][]byte{}, losses: &lost, zone: zone, redact: redact}
			if h.read(transcript); len(h.Entries) == 0 {
				continue
			}
			if err := r.carrySession(ctx, a.ID, s, h); err != nil {
				return fmt.Errorf("import the session %q: %w", s.Key, err)
			}
		}
	}

	left := &r.report.Left
	left.count(passing, "sessions of subagents, jobs and hooks", "no person talked in them")
	left.count(lost.abandoned, "messages on abandoned branches", "a transcript here has one branch")
	left.count(lost.reasoning, "blocks of reasoning", "no provider takes them back in another gateway's request")
	left.count(lost.media, "attachments", "only images of up to 3.75 MiB that a transcript itself holds are imported")
	left.count(lost.cut, "texts over 1 MiB", "they are cut there")
	left.count(lost.unknown, "other parts of transcripts", "they are not text, an image, a call or its result")
	return nil
}

func (r run) carrySession(ctx context.Context, agentID string, s openclaw.Session, h *history) error {
	what, c := "the session "+agentID+":"+s.Key, r.chatOf(agentID, s)
	if !r.adopted(agentID, channelOf(c)) {
		r.report.Left.add(what, awaitsConfig)
		return nil
	}
	if shared := s.Key == r.mainKey || s.Key == "global"; shared && r.confidant(c) == "" {
		c = nil
	}
	aside := ownersName(agentID, s.Key)
	home := aside
	if c != nil {
		home = session.ChatName(agentID, c.Route)
	}

	key := markKey("session", agentID+":"+s.Key)
	done, removed, err := r.progressOf(ctx, key)
	if err != nil {
		return err
	}
	if removed || done.Through == len(h.Entries) && done.begins(h.Entries) {
		r.report.Sessions.Earlier++
		return nil
	}
	for image, data := range h.images {
		if image.Blob, err = r.putBlob(ctx, data); err != nil {
			return err
		}
	}

	// Where a session has gone on in Holdfast, OpenClaw's goes beside it.
	places := []progress{{Name: home}, {Name: aside}, {Name: aside + session.Name(fmt.Sprintf("-%08x", uint32(extendOutline(0, h.Entries))))}}
	if (done.Name == home || done.Name.Channel() == session.ChannelAPI) && done.begins(h.Entries) {
		places = append([]progress{done}, places...)
	}
	for _, at := range places {
		if h.Confidant = ""; at.Name == home {
			h.Confidant = r.confidant(c)
		}
		if err = r.extend(ctx, key, at, &h.Past); errors.Is(err, session.ErrInUse) {
			continue
		}
		if at.Name.Route() == nil {
			r.report.Left.add(what, "it goes on in no chat, and only owners can read it, as %s", at.Name)
		}
		r.report.Sessions.New++
		r.report.Entries += len(h.Entries) - at.Through
		break
	}
	return err
}

// progressOf also reports whether the user has deleted what was imported.
func (r run) progressOf(ctx context.Context, key persistence.Key) (done progress, removed bool, _ error) {
	stored, err := r.get(ctx, key)
	if stored == nil {
		return done, false, err
	}
	if err := json.Unmarshal(stored, &done); err != nil {
		return done, false, err
	}
	snapshot, err := r.get(ctx, persistence.SnapshotKey(session.KindName, string(done.Name)))
	return done, snapshot == nil, err
}

func (r run) extend(ctx context.Context, key persistence.Key, at progress, past *session.Past) error {
	for !r.rehearsal() && at.Through < len(past.Entries) {
		err := r.change(ctx, session.KindName, string(at.Name), func(claim persistence.Claim) (c persistence.Commit, err error) {
			had := at.Through
			c, at.Through, err = past.Extend(at.Name, claim, had)
			at.Outline = extendOutline(at.Outline, past.Entries[had:at.Through])
			c.Put = append(c.Put, persistence.Record{Key: key, Value: actors.Encode(at)})
			return c, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
