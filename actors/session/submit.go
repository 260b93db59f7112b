package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const retryKeyFor = 24 * time.Hour

// ErrKeyReused reports a request that has the key of an earlier, different one.
var ErrKeyReused = errors.New("this idempotency key was already used for a different request")

// Submission is an API caller's input.
type Submission struct {
	Tenant  persistence.Tenant
	Session Name
	Input   Input
	Retry   Retry
	Drafts  bool // the caller wants the answer's text as it is written
	// Blobs are the files that the input names. They are stored once it is admitted.
	Blobs [][]byte
	// Uncounted has it counted against its tenant's rate, which is done on the node that runs the tenant.
	Uncounted bool
	// Entrance is the phase of the node that the caller is connected to, if that is another.
	Entrance *actors.Phase
}

// Retry is how a repeat of a request finds the turn that the request started.
type Retry struct {
	// Key is what a repeat has in common with the request. Empty means nothing.
	Key string
	// Digest must be the same too, or the repeat is refused with [ErrKeyReused].
	Digest string
	// Window, if set, is how long after its turn has ended the request can still be repeated.
	Window time.Duration
	// Join says that this may be such a repeat. If not, it takes the key over.
	Join bool
}

// caller is an API caller's part in an admission.
type caller struct{ retry Retry }

// admitted is the record that a [Retry] key leads to.
type admitted struct {
	Session Name   `json:"session"`
	Turn    string `json:"turn"`
	Digest  string `json:"digest,omitempty"`
}

func retryKey(key string) persistence.Key { return persistence.NewKey("request", key) }

// record makes the turn findable, in the commit that admits it.
func (c *caller) record(w *actors.Writes, name Name, turn string) {
	putResult(w, name, Result{Turn: turn, End: agent.End{Status: agent.TurnPending}})
	if c.retry.Key != "" {
		value := actors.Encode(admitted{Session: name, Turn: turn, Digest: c.retry.Digest})
		w.Put(persistence.Record{Key: retryKey(c.retry.Key), Value: value, Expires: w.Now.Add(retryKeyFor)})
	}
}

// Submit returns once the input is on disk, or once it has found the turn that
// the input repeats. The turn runs whether or not anyone waits for it.
func (s *Service) Submit(ctx context.Context, sub Submission) (*Pending, error) {
	if sub.Session.Channel() == ChannelOnce && sub.Retry.Key != "" {
		// A repeat has another name, and must still meet the request on its node.
		sub.Session = Name(s.runtime.Pin(string(sub.Session), actors.ShardNamed(sub.Retry.Key)))
	}
	pending := s.follow(sub.Tenant, sub.Session, sub.Input.Turn, sub.Drafts, true)
	earlier, err := s.hand(ctx, handed{sub, *cmp.Or(sub.Entrance, new(s.runtime.Phase()))}, pending.watch)
	if earlier == nil && err == nil {
		return pending, nil
	}
	if pending.Close(); err != nil {
		return nil, err
	}
	return s.Find(ctx, sub.Tenant, earlier.Session, earlier.Turn, sub.Drafts)
}

// accept stores a submission for a session that runs here, or returns the earlier one that it repeats.
func (s *Service) accept(ctx context.Context, h handed) (*admitted, error) {
	sub := &h.Submission
	if sub.Uncounted {
		if err := s.Quotas.Of(sub.Tenant).Request(); err != nil {
			return nil, err
		}
	}
	before, settle := s.admissions.enter(admission{sub.Tenant, sub.Retry.Key})
	earlier, err := s.join(ctx, sub, before)
	var release func()
	if earlier == nil && err == nil {
		release, err = s.admit(ctx, sub, h.Phase)
	}
	if earlier != nil || err != nil {
		settle()
		return earlier, err
	}

	answered := make(chan error, 1)
	s.sessions.Post(sub.Tenant, string(sub.Session), message{Input: &sub.Input, caller: &caller{sub.Retry}}, func(err error) {
		release()
		settle()
		s.touch(sub.Tenant, sub.Session)
		answered <- err
	})
	select {
	case err = <-answered:
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// admit returns why the gateway takes no such work just now, or what to call once its session has it.
// A node that drains still stores what another's caller brings, for the session's next node to run.
func (s *Service) admit(ctx context.Context, sub *Submission, callers actors.Phase) (release func(), _ error) {
	account := s.Quotas.Of(sub.Tenant)
	switch err := account.Prepare(ctx); {
	case err != nil:
		return nil, err
	case !sub.Input.StartsWork():
		return func() {}, nil
	case callers == actors.Held, s.runtime.Phase() == actors.Held:
		return nil, actors.ErrHeld
	case callers != actors.Running:
		return nil, actors.ErrStopped
	case s.runtime.Paused():
		return nil, actors.ErrPaused
	}
	if err := s.runtime.Ready(); err != nil {
		return nil, err
	}
	release, err := account.Admit(sub.Input.Bytes())
	if err != nil {
		return nil, err
	}
	if err := s.storeBlobs(ctx, sub); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// storeBlobs returns once they are synced, which is before the commit that names them.
func (s *Service) storeBlobs(ctx context.Context, sub *Submission) error {
	if len(sub.Blobs) == 0 {
		return nil
	}
	account := s.Quotas.Of(sub.Tenant)
	defer account.Review() // The store may have had them already.
	for _, data := range sub.Blobs {
		if _, err := s.runtime.Store.PutBlob(ctx, sub.Tenant, data); err != nil {
			return err
		}
		account.Stored(int64(len(data)))
	}
	return nil
}

// join returns the turn that a submission repeats, or nil.
func (s *Service) join(ctx context.Context, sub *Submission, before <-chan struct{}) (*admitted, error) {
	if !sub.Retry.Join {
		return nil, nil
	}
	if before != nil {
		<-before // Not ctx: whoever waits for this request counts on it having waited.
	}
	var first admitted
	if found, err := actors.Read(ctx, s.runtime.Store, sub.Tenant, retryKey(sub.Retry.Key), &first); !found {
		return nil, err
	}
	if first.Digest != sub.Retry.Digest {
		return nil, ErrKeyReused
	}
	if sub.Retry.Window > 0 {
		var result Result
		_, err := actors.Read(ctx, s.runtime.Store, sub.Tenant, resultKey(first.Session, first.Turn), &result)
		if err != nil || !result.Ended.IsZero() && sub.Input.Time.Sub(result.Ended) > sub.Retry.Window {
			return nil, err
		}
	}
	return &first, nil
}

// Receipt returns the turn of the request that had a [Retry] key. It waits for one whose commit is under way.
func (s *Service) Receipt(ctx context.Context, tenant persistence.Tenant, key string) (*Pending, error) {
	earlier, settle := s.admissions.enter(admission{tenant, key})
	defer settle()
	if earlier != nil {
		<-earlier
	}
	var first admitted
	if found, err := actors.Read(ctx, s.runtime.Store, tenant, retryKey(key), &first); !found {
		return nil, cmp.Or(err, fmt.Errorf("%w with that key; a key is kept for 24 hours", ErrNoTurn))
	}
	return s.Find(ctx, tenant, first.Session, first.Turn, false)
}

type admission struct {
	tenant persistence.Tenant
	key    string
}

// admissions lets a repeat wait for a request whose commit is still under way.
type admissions struct {
	mu     sync.Mutex
	newest map[admission]chan struct{}
}

// enter returns a channel that is closed once the last request with the same key
// has settled, or nil, and the function that settles this one.
func (a *admissions) enter(id admission) (earlier <-chan struct{}, settle func()) {
	if id.key == "" {
		return nil, func() {}
	}
	mine := make(chan struct{})
	a.mu.Lock()
	defer a.mu.Unlock()
	earlier, a.newest[id] = a.newest[id], mine

	return earlier, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		close(mine)
		if a.newest[id] == mine {
			delete(a.newest, id)
		}
	}
}
