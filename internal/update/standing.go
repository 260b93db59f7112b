package update

import (
	"context"
	"slices"
	"time"
)

const followGap = 20 * time.Millisecond

// Standing is a record, and whether anybody is still at work on it.
type Standing struct {
	Record
	Running bool `json:"running"`
}

// Interrupted reports whether the updater was killed.
func (s Standing) Interrupted() bool { return !s.Done() && !s.Running }

func (f Folder) standing(id string) (Standing, error) {
	r, err := f.read(id)
	if err != nil || r.Done() {
		return Standing{Record: r}, err
	}
	if f.locked() {
		return Standing{Record: r, Running: true}, nil
	}
	r, err = f.read(id) // It may have ended since it was read.
	return Standing{Record: r}, err
}

// List returns the updates on record, newest first. Only the first may not have ended.
func (f Folder) List() ([]Standing, error) {
	ids, err := f.ids()
	list := make([]Standing, len(ids))
	for i, id := range ids {
		if list[i], err = f.standing(id); err != nil {
			return nil, err
		}
	}
	// An id is made before its download, and the clock may have been set back.
	if i := slices.IndexFunc(list, func(s Standing) bool { return !s.Done() }); i > 0 {
		list = slices.Concat(list[i:i+1], list[:i], list[i+1:])
	}
	return list, err
}

// Unfinished returns the update that has not ended, or nil.
func (f Folder) Unfinished() (*Standing, error) {
	list, err := f.List()
	if len(list) > 0 && !list[0].Done() {
		return &list[0], nil
	}
	return nil, err
}

// underWay returns the update that is being worked on, or nil. If there is none, it reads no record.
func (f Folder) underWay() *Standing {
	if !f.locked() {
		return nil
	}
	left, _ := f.Unfinished() // No update begins beside a record that cannot be read.
	return left
}

// Follow shows each look at an update to see, and returns once it has ended or its updater is gone.
func (f Folder) Follow(ctx context.Context, id string, see func(Record)) (Standing, error) {
	for {
		now, err := f.standing(id)
		if err != nil {
			return now, err
		}
		if see(now.Record); !now.Running {
			return now, nil
		}
		if err := pause(ctx, followGap); err != nil {
			return now, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
