package actors

import "errors"

// ErrHeld refuses new work while the runtime is [Held]. It may be offered again.
var ErrHeld = errors.New("the gateway is suspended")

// Hold moves between [Running] and [Held]. It reports false once a drain has begun, which nothing undoes.
func (r *Runtime) Hold(held bool) bool {
	from, to := Held, Running
	if held {
		from, to = to, from
	}
	if r.phase.CompareAndSwap(int32(from), int32(to)) {
		r.WakeAll()
	}
	return r.Phase() == to
}

// WakeAll advances every actor in memory, and has it set its timer anew.
func (r *Runtime) WakeAll() {
	for _, group := range r.groups {
		group.wakeAll(func(*seat) bool { return true })
	}
}

// Working returns how many actors a drain would wait for.
func (r *Runtime) Working() int { return int(r.active.Load()) }
