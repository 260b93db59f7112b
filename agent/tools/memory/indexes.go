package memory

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
)

const (
	openMax   = 16 // for all tenants together; each can take one of the user's 128 inotify instances
	hostedMax = 4  // of them for one hosted tenant
	idleTime  = 15 * time.Minute
)

var errClosed = errors.New("the gateway is stopping; search again when it is back")

// Indexes keeps the indexes of the workspaces of one tenant that were searched last.
type Indexes struct {
	*shelf
	cacheDir string
	hosted   bool
	arrive   func() // comes before each search; nil outside a cluster
	closed   bool   // under the shelf's lock
}

// shelf is the open indexes of all tenants.
type shelf struct {
	mu    sync.Mutex
	open  map[string]*slot // by workspace
	freed chan struct{}    // closed and replaced when a search ends
	ended bool
}

// slot is an open index. One search uses it at a time.
type slot struct {
	*index
	owner  *Indexes
	cancel context.CancelFunc // of that search; nil while there is none
	used   time.Time
	idle   *time.Timer
}

// New returns indexes kept in cacheDir, which must be outside every workspace and
// used by nothing else. It does no I/O, and starts nothing.
func New(cacheDir string) *Indexes {
	return &Indexes{cacheDir: cacheDir, shelf: &shelf{open: map[string]*slot{}, freed: make(chan struct{})}}
}

// For returns the indexes of a hosted tenant, which share the bounds of x and are kept
// in the tenant's folder. They serve all its later configs too.
func (x *Indexes) For(cfg config.Config) *Indexes {
	own := &Indexes{shelf: x.shelf, cacheDir: filepath.Join(cfg.DataDir(), "cache", "search"), hosted: true}
	if cfg.Clustered() {
		// The node that ran the tenant before may be frozen, with its files open and locked.
		own.cacheDir = filepath.Join(own.cacheDir, cfg.Cluster.Node)
		own.arrive = sync.OnceFunc(func() { removeBeside(own.cacheDir) })
	}
	return own
}

// removeBeside keeps the indexes of other nodes from counting against a tenant's quota.
func removeBeside(dir string) {
	entries, _ := os.ReadDir(filepath.Dir(dir)) // There may be none.
	for _, entry := range entries {
		if entry.Name() != filepath.Base(dir) {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(dir), entry.Name())) // What stays costs only room.
		}
	}
}

// Close cancels the searches in progress, waits for them, and closes every index: those of
// a hosted tenant, or those of all if x came from [New].
func (x *Indexes) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()

	x.closed, x.ended = true, x.ended || !x.hosted
	for x.closeIdle() {
		x.await(context.Background())
	}
}

// closeIdle cancels the searches on the other indexes, and reports whether there are any.
func (x *Indexes) closeIdle() (busy bool) {
	for _, s := range x.open {
		switch {
		case x.hosted && s.owner != x:
		case s.cancel == nil:
			x.evict(s)
		default:
			s.cancel()
			busy = true
		}
	}
	return busy
}

// acquire waits until the workspace's index is free, and there is room to open it.
func (x *Indexes) acquire(ctx context.Context, workspace string, cancel context.CancelFunc) (*slot, error) {
	if x.arrive != nil {
		x.arrive()
	}
	x.mu.Lock()
	defer x.mu.Unlock()

	for ctx.Err() == nil {
		if x.closed || x.ended {
			return nil, errClosed
		}
		if s := x.slotFor(workspace); s != nil && s.cancel == nil {
			s.cancel = cancel
			return s, nil
		}
		x.await(ctx)
	}
	return nil, ctx.Err()
}

// slotFor returns nil if every slot that x may have is in use for another workspace.
func (x *Indexes) slotFor(workspace string) *slot {
	if s, ok := x.open[workspace]; ok {
		return s
	}

	if !x.makeRoom() {
		return nil
	}

	file := filepath.Join(x.cacheDir, fmt.Sprintf("%x.db", sha256.Sum256([]byte(workspace))))
	s := &slot{index: &index{workspace: workspace, file: file}, owner: x}
	s.idle = time.AfterFunc(idleTime, func() { x.expire(s) })
	x.open[workspace] = s
	return s
}

// makeRoom closes the index that has been idle longest, if one must go. A hosted tenant
// that has its share gives up one of its own.
func (x *Indexes) makeRoom() bool {
	rivals := slices.Collect(maps.Values(x.open))
	own := slices.DeleteFunc(slices.Clone(rivals), func(s *slot) bool { return s.owner != x })
	if x.hosted && len(own) == hostedMax {
		rivals = own
	} else if len(rivals) < openMax {
		return true
	}

	idle := slices.DeleteFunc(rivals, func(s *slot) bool { return s.cancel != nil })
	if len(idle) == 0 {
		return false
	}
	x.evict(slices.MinFunc(idle, func(a, b *slot) int { return a.used.Compare(b.used) }))
	return true
}

func (x *Indexes) release(s *slot) {
	x.mu.Lock()
	defer x.mu.Unlock()

	s.cancel, s.used = nil, time.Now()
	s.idle.Reset(idleTime)
	close(x.freed)
	x.freed = make(chan struct{})
}

func (x *Indexes) expire(s *slot) {
	x.mu.Lock()
	defer x.mu.Unlock()

	if x.open[s.workspace] == s && s.cancel == nil {
		x.evict(s)
	}
}

// evict runs under the lock, so that a file is closed before it is opened again.
func (x *Indexes) evict(s *slot) {
	s.idle.Stop()
	s.close()
	delete(x.open, s.workspace)
}

// await lets go of the lock until a search or ctx ends.
func (x *Indexes) await(ctx context.Context) {
	freed := x.freed
	x.mu.Unlock()
	defer x.mu.Lock()

	select {
	case <-freed:
	case <-ctx.Done():
	}
}
