package actors

import (
	"container/list"
	"slices"
	"sync"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Slots limits how many actors do something at once. Free slots rotate between
// the tenants that wait, and go first come, first served within each. Waiting
// takes no goroutine.
type Slots struct {
	mu       sync.Mutex
	size     int
	held     int
	waiting  int
	lines    map[persistence.Tenant]*list.List
	rotation []persistence.Tenant // the tenants that have a line, next to be served first
}

// NewSlots returns size free slots.
func NewSlots(size int) *Slots {
	return &Slots{size: size, lines: map[persistence.Tenant]*list.List{}}
}

// Load returns how many slots are held, and how many actors wait for one.
func (s *Slots) Load() (held, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held, s.waiting
}

// ticket is a slot, or a place in line for one.
type ticket struct {
	slots  *Slots
	holder *tickets
	place  *list.Element // nil once the slot is held; guarded by slots.mu
}

func (s *Slots) join(t *ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held < s.size {
		s.held++
		return
	}
	tenant := t.holder.tenant
	if s.lines[tenant] == nil {
		s.lines[tenant] = list.New()
		s.rotation = append(s.rotation, tenant)
	}
	t.place = s.lines[tenant].PushBack(t)
	s.waiting++
}

func (s *Slots) holds(t *ticket) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.place == nil
}

// leave gives up a ticket, and returns the one that got its slot, if any.
func (s *Slots) leave(t *ticket) *ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.place != nil {
		s.dequeue(t)
		return nil
	}
	s.held--
	return s.grant()
}

// Resize changes how many slots there are. Those that are held stay so.
func (s *Slots) Resize(size int) {
	s.mu.Lock()
	s.size = size
	var granted []*ticket
	for next := s.grant(); next != nil; next = s.grant() {
		granted = append(granted, next)
	}
	s.mu.Unlock()

	for _, t := range granted {
		t.holder.granted()
	}
}

// grant gives a free slot to the next in line, if there are both.
func (s *Slots) grant() *ticket {
	if s.waiting == 0 || s.held >= s.size {
		return nil
	}
	s.held++
	tenant := s.rotation[0]
	s.rotation = append(s.rotation[1:], tenant)
	next := s.lines[tenant].Front().Value.(*ticket)
	s.dequeue(next)
	return next
}

func (s *Slots) dequeue(t *ticket) {
	tenant := t.holder.tenant
	line := s.lines[tenant]
	line.Remove(t.place)
	t.place = nil
	s.waiting--
	if line.Len() == 0 {
		delete(s.lines, tenant)
		s.rotation = slices.DeleteFunc(s.rotation, func(other persistence.Tenant) bool { return other == tenant })
	}
}

// tickets are those of one incarnation, at most one for each set of slots.
type tickets struct {
	tenant  persistence.Tenant
	granted func()
	all     []*ticket
}

func (ts *tickets) index(slots *Slots) int {
	return slices.IndexFunc(ts.all, func(t *ticket) bool { return t.slots == slots })
}

func (ts *tickets) take(slots *Slots) bool {
	i := ts.index(slots)
	if i < 0 {
		i = len(ts.all)
		ts.all = append(ts.all, &ticket{slots: slots, holder: ts})
		slots.join(ts.all[i])
	}
	return slots.holds(ts.all[i])
}

func (ts *tickets) release(slots *Slots) {
	i := ts.index(slots)
	if i < 0 {
		return
	}
	next := slots.leave(ts.all[i])
	ts.all = slices.Delete(ts.all, i, i+1)
	if next != nil {
		next.holder.granted()
	}
}

func (ts *tickets) releaseAll() {
	for len(ts.all) > 0 {
		ts.release(ts.all[0].slots)
	}
}
