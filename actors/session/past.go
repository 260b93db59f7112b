package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// A commit of a past takes no further entry once it has grown this far.
const (
	pastEntriesMax = persistence.CommitWritesMax / 2
	pastBytesMax   = 4 << 20
)

// ErrInUse reports a session that holds something other than the start of a [Past].
var ErrInUse = errors.New("the session has a conversation of its own")

// Past is a conversation that was held elsewhere. It is stored while no gateway runs.
type Past struct {
	Entries []agent.Entry // numbered from 1
	// The model reads the entries after Base.
	Base uint64
	// Least is the lowest role that wrote in it, if that is not an owner's.
	Least config.Role
	// Confidant is the owner whose own chat it is, if anyone's.
	Confidant string
}

// Extend returns the commit that adds the next entries to a claimed session which has so many of
// them, and how many it then has. Until the last is there the model reads none, so a session
// that is left halfway is sound, and begins a new conversation.
func (p *Past) Extend(name Name, claim persistence.Claim, stored int) (c persistence.Commit, through int, err error) {
	var s state
	if claim.Snapshot != nil {
		if err := json.Unmarshal(claim.Snapshot, &s); err != nil {
			return c, stored, fmt.Errorf("the session %s is unreadable: %w", name, err)
		}
	}
	if s.Last != uint64(stored) || s.Resets > 0 || s.Turn != nil || len(claim.Inbox) > 0 {
		return c, stored, ErrInUse
	}

	through = stored
	for size := 0; through < len(p.Entries) && len(c.Put) < pastEntriesMax && size < pastBytesMax; through++ {
		entry := &p.Entries[through]
		record := persistence.Record{Key: entryKey(name, entry.Seq), Value: actors.Encode(entry)}
		c.Put, size = append(c.Put, record), size+len(record.Value)
	}

	s.Created, s.Updated = p.Entries[0].Time, p.Entries[through-1].Time
	s.Base, s.Last = uint64(through), uint64(through)
	if through == len(p.Entries) {
		s.Base = p.Base
	}
	s.Least, s.Confidant = cmp.Or(p.Least, s.Least), p.Confidant
	if first := slices.IndexFunc(p.Entries, func(e agent.Entry) bool { return e.Speaker == agent.User }); first >= 0 {
		s.Title = titleOf(p.Entries[first].Parts)
	}
	c.Snapshot = actors.Encode(&s)
	return c, through, nil
}
