package actors

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Fault is an actor in trouble. It is listed until the actor runs again.
type Fault struct {
	Actor  persistence.Address `json:"actor"`
	Reason string              `json:"reason"`
}

type faults struct {
	mu      sync.Mutex
	reasons map[persistence.Address]string
}

// set records an actor's fault, or clears it if err is nil.
func (f *faults) set(address persistence.Address, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		delete(f.reasons, address)
		return
	}
	if f.reasons == nil {
		f.reasons = map[persistence.Address]string{}
	}
	f.reasons[address] = err.Error()
}

func (f *faults) forget(which func(persistence.Address) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.reasons, func(address persistence.Address, _ string) bool { return which(address) })
}

func (f *faults) list() []Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	list := make([]Fault, 0, len(f.reasons))
	for address, reason := range f.reasons {
		list = append(list, Fault{Actor: address, Reason: reason})
	}
	slices.SortFunc(list, func(a, b Fault) int { return strings.Compare(a.Actor.String(), b.Actor.String()) })
	return list
}
