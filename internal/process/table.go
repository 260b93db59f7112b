package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// RunningMax bounds a table's running commands. Each takes a thread and two processes or more.
	RunningMax = 256

	endedMax    = 256
	endedAgeMax = 30 * time.Minute
	keepWaitMax = time.Minute
)

// Owner is the session that a background command belongs to.
type Owner struct{ Tenant, Session string }

// Entry is a background command.
type Entry struct {
	*Job
	ID    string
	owner Owner
}

// Table holds the background commands of this process, in memory. One that has ended
// is forgotten after half an hour, or once 256 others have ended.
type Table struct {
	mu      sync.Mutex
	entries []Entry // in the order that they were added
	closed  bool
	alive   int // the places that have been reserved
	// everywhere counts those of this table and its siblings.
	everywhere *atomic.Int64
}

// placesMax bounds the commands of all hosted tenants, each of which holds a thread of the
// gateway's. Past half of it, only a tenant that has none may start one.
const placesMax = 2000

// NewTable returns an empty table.
func NewTable() *Table { return &Table{everywhere: &atomic.Int64{}} }

// Sibling returns an empty table for another tenant of the same gateway.
func (t *Table) Sibling() *Table { return &Table{everywhere: t.everywhere} }

// Reserve takes one of so many places for a hosted tenant's command, in the foreground or
// not. The caller calls release once, when the command has ended.
func (t *Table) Reserve(places int) (release func(), _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if t.alive >= places {
		return nil, fmt.Errorf("the tenant has %d commands running, which is its limit; "+
			"wait for one to end, or kill one; the operator can raise quotas.concurrent_turns", t.alive)
	}
	if all := t.everywhere.Add(1); all > placesMax || all > placesMax/2 && t.alive > 0 {
		t.everywhere.Add(-1)
		return nil, errors.New("the gateway is running as many commands as it can; wait for one to end, or try again in a moment")
	}
	t.alive++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.alive--
		t.everywhere.Add(-1)
	}, nil
}

// Add enters a job that has been started, or is started next. No two owners may use one id.
//
// Calling keep frees the job from the context that it was started with. A job that is
// not kept within a minute is killed, since nobody would hear of its end.
func (t *Table) Add(id string, owner Owner, job *Job) (keep func(), _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	running := t.forget()
	switch {
	case t.closed:
		return nil, errors.New("the gateway is stopping")
	case running >= RunningMax:
		return nil, fmt.Errorf("the gateway has %d commands in the background, which is its limit; kill one, or wait for one to end", RunningMax)
	}
	if i := t.index(id); i >= 0 {
		if _, ended := t.entries[i].Exit(); !ended {
			return nil, fmt.Errorf("a running command has the id %q", id)
		}
		t.entries = slices.Delete(t.entries, i, i+1)
	}
	t.entries = append(t.entries, Entry{Job: job, ID: id, owner: owner})

	abandon := time.AfterFunc(keepWaitMax, func() { job.end(errors.New("killed, as its session did not take it over")) })
	return func() {
		abandon.Stop()
		job.untie()
	}, nil
}

// Of returns an owner's commands, oldest first.
func (t *Table) Of(owner Owner) []Entry {
	t.mu.Lock()
	defer t.mu.Unlock()

	t.forget()
	return slices.DeleteFunc(slices.Clone(t.entries), func(e Entry) bool { return e.owner != owner })
}

// Await waits until a command has ended or ctx has, and returns a zero Exit in the
// second case. It changes nothing, so it can be called again.
func (t *Table) Await(ctx context.Context, id string) (exit Exit, known bool) {
	job := t.job(id)
	if job == nil {
		return Exit{}, false
	}
	select {
	case <-job.done:
	case <-ctx.Done():
	}

	exit, ended := job.Exit()
	if ended {
		exit.Output = job.output.last()
	}
	return exit, true
}

// Kill ends a command and all that it started. It does not wait.
func (t *Table) Kill(id string) {
	if job := t.job(id); job != nil {
		job.Kill()
	}
}

// KillAll is [Table.Kill] for each command whose id is wanted.
func (t *Table) KillAll(wanted func(id string) bool) {
	t.mu.Lock()
	entries := slices.Clone(t.entries)
	t.mu.Unlock()

	for _, e := range entries {
		if wanted(e.ID) {
			e.Kill()
		}
	}
}

// Close kills every command, waits for them, and refuses new ones.
func (t *Table) Close() {
	t.mu.Lock()
	t.closed = true
	entries := slices.Clone(t.entries)
	t.mu.Unlock()

	for _, e := range entries {
		e.Kill()
	}
	for _, e := range entries {
		<-e.done
	}
}

func (t *Table) job(id string) *Job {
	t.mu.Lock()
	defer t.mu.Unlock()

	if i := t.index(id); i >= 0 {
		return t.entries[i].Job
	}
	return nil
}

func (t *Table) index(id string) int {
	return slices.IndexFunc(t.entries, func(e Entry) bool { return e.ID == id })
}

// forget drops the commands that ended too long ago. It runs when the table is used,
// so an idle table needs no timer.
func (t *Table) forget() (running int) {
	var ends []time.Time
	for _, e := range t.entries {
		if _, ended := e.Exit(); ended {
			ends = append(ends, e.ended)
		}
	}
	running = len(t.entries) - len(ends)

	oldestKept := time.Now().Add(-endedAgeMax)
	slices.SortFunc(ends, time.Time.Compare)
	if excess := len(ends) - endedMax; excess > 0 && ends[excess].After(oldestKept) {
		oldestKept = ends[excess]
	}

	t.entries = slices.DeleteFunc(t.entries, func(e Entry) bool {
		_, ended := e.Exit()
		return ended && e.ended.Before(oldestKept)
	})
	return running
}
