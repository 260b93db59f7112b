package session

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Survey checks what must hold among one tenant's sessions. It takes the entries of a
// dump in any order, and keeps a few numbers for each session. The zero value is ready.
type Survey struct{ seen map[Name]*surveyed }

type surveyed struct {
	stored, working, indexed, purging bool
	last, gone, entries, highest      uint64
	unreadable                        error
	tombstone                         *tombstone
}

// Flaw is a session that needs a look.
type Flaw struct {
	Name   Name
	Reason string
}

// Surveyed is what a [Survey] has found, in the order of names.
type Surveyed struct {
	Sessions   int
	Broken     []Flaw
	Tombstoned []Flaw
}

// Take notes an entry, if it is a session's.
func (s *Survey) Take(e persistence.Entry) {
	if e.Sort == persistence.AgendaEntry && e.Kind == KindName {
		s.of(e.Name).indexed = true
	} else if strings.HasPrefix(string(e.Key), string(persistence.SnapshotsKey(KindName))) {
		s.of(e.Key.Last()).takeSnapshot(e.Value)
	} else if rest, found := strings.CutPrefix(string(e.Key), "entry\x00"); found {
		name, number, _ := strings.Cut(rest, "\x00")
		seq, _ := strconv.ParseUint(strings.TrimSuffix(number, "\x00"), 16, 64)
		of := s.of(persistence.Key(name).Last())
		of.entries, of.highest = of.entries+1, max(of.highest, seq)
	}
}

func (s *Survey) of(name string) *surveyed {
	if s.seen == nil {
		s.seen = map[Name]*surveyed{}
	}
	found := s.seen[Name(name)]
	if found == nil {
		found = &surveyed{}
		s.seen[Name(name)] = found
	}
	return found
}

func (s *surveyed) takeSnapshot(snapshot []byte) {
	var stored state
	s.stored, s.unreadable = true, json.Unmarshal(snapshot, &stored)
	s.last, s.gone = stored.Last, stored.Gone
	s.working, s.purging, s.tombstone = stored.Turn != nil, stored.Purge != nil, stored.Tombstone
}

// Result says how the sessions stand, once all entries have been taken.
func (s *Survey) Result() (result Surveyed) {
	for _, name := range slices.Sorted(maps.Keys(s.seen)) {
		seen := s.seen[name]
		if seen.stored {
			result.Sessions++
		}
		if reason := seen.flaw(name); reason != "" {
			result.Broken = append(result.Broken, Flaw{name, reason})
		} else if seen.tombstone != nil && !name.transient() {
			result.Tombstoned = append(result.Tombstoned, Flaw{name, seen.tombstone.Reason})
		}
	}
	return result
}

func (s *surveyed) flaw(name Name) string {
	switch {
	case s.unreadable != nil:
		return "its snapshot is unreadable"
	case s.working && !s.indexed:
		return "it has a turn, and is not in the index of unfinished work"
	case name.transient(): // Its entries and its snapshot expire one by one.
	case s.highest > s.last:
		return fmt.Sprintf("its transcript reaches entry %d, and its snapshot only %d", s.highest, s.last)
	case s.gone+s.entries < s.last && !s.purging:
		return fmt.Sprintf("%d of its %d entries are missing", s.last-s.gone-s.entries, s.last-s.gone)
	}
	return ""
}
