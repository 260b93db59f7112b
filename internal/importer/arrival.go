package importer

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// arrival is one session on its way into the store.
type arrival struct {
	what        string
	key         persistence.Key
	home, aside session.Name
	confidant   string // of home

	// Once it is stored, these say where, and how many entries that took. None means that it came earlier.
	at    session.Name
	added int
}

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

// settle changes nothing but the store and the arrival, so several can run at once.
func (l ledger) settle(ctx context.Context, a *arrival, h *history) error {
	done, removed, err := l.progressOf(ctx, a.key)
	if err != nil || removed || done.Through == len(h.Entries) && done.begins(h.Entries) {
		return err
	}
	for image, data := range h.images {
		if image.Blob, err = l.putBlob(ctx, data); err != nil {
			return err
		}
	}

	// Where a session has gone on in Holdfast, OpenClaw's goes beside it.
	places := []progress{{Name: a.home}, {Name: a.aside}, {Name: a.aside + session.Name(fmt.Sprintf("-%08x", uint32(extendOutline(0, h.Entries))))}}
	if (done.Name == a.home || done.Name.Channel() == session.ChannelAPI) && done.begins(h.Entries) {
		places = append([]progress{done}, places...)
	}
	for _, at := range places {
		if h.Confidant = ""; at.Name == a.home {
			h.Confidant = a.confidant
		}
		if err = l.extend(ctx, a.key, at, &h.Past); !errors.Is(err, session.ErrInUse) {
			a.at, a.added = at.Name, len(h.Entries)-at.Through
			break
		}
	}
	return err
}

// progressOf also reports whether the user has deleted what was imported.
func (l ledger) progressOf(ctx context.Context, key persistence.Key) (done progress, removed bool, _ error) {
	stored, err := l.get(ctx, key)
	if stored == nil {
		return done, false, err
	}
	if err := json.Unmarshal(stored, &done); err != nil {
		return done, false, err
	}
	snapshot, err := l.get(ctx, persistence.SnapshotKey(session.KindName, string(done.Name)))
	return done, snapshot == nil, err
}

func (l ledger) extend(ctx context.Context, key persistence.Key, at progress, past *session.Past) error {
	for !l.rehearsal() && at.Through < len(past.Entries) {
		err := l.change(ctx, session.KindName, string(at.Name), func(claim persistence.Claim) (c persistence.Commit, err error) {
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
