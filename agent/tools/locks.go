package tools

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// lockPatience bounds the wait for another node, which may be frozen.
const lockPatience = 30 * time.Second

// fileLocks makes changes to one file take turns. Sessions can share a workspace, and
// an edit could otherwise undo another that had been reported as done.
type fileLocks struct {
	dir     string // has a file for each stripe, if other nodes share the workspaces
	stripes [64]sync.Mutex
}

func (l *fileLocks) lock(ctx context.Context, p place) (unlock func(), _ error) {
	stripe := int(crc32.ChecksumIEEE([]byte(filepath.Join(p.root.Name(), p.name))) % uint32(len(l.stripes)))
	own := &l.stripes[stripe]
	if own.Lock(); l.dir == "" {
		return own.Unlock, nil
	}

	shared, err := l.lockAcrossNodes(ctx, stripe)
	if err != nil {
		own.Unlock()
		return nil, err
	}
	return func() {
		_ = shared.Close() // The lock ends with the descriptor in any case.
		own.Unlock()
	}, nil
}

func (l *fileLocks) lockAcrossNodes(ctx context.Context, stripe int) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()

	// NFS gives an exclusive lock only to a writer.
	lock := flock.New(filepath.Join(l.dir, strconv.Itoa(stripe)), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	err := os.MkdirAll(l.dir, 0o700)
	if err == nil {
		_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, errors.New("another node of the gateway is slow to finish a change, so this one was not made; try again")
	case err != nil:
		return nil, fmt.Errorf("the file was not changed, since no lock could be had (%w); the operator can run `holdfast doctor`", err)
	}
	return lock, nil
}
