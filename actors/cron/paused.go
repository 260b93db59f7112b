package cron

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Paused is a job that was made elsewhere. It is stored while no gateway runs.
type Paused struct {
	Spec    Spec
	Creator Creator
	// Anchor, if set, is an instant from which an interval's slots are counted.
	Anchor time.Time
	Why    string
}

// Commit returns what stores the job under an id that is free, or [ErrInvalid].
func (p Paused) Commit(id string, now time.Time, cfg *config.Config) (persistence.Commit, error) {
	j, err := newJob(p.Spec, p.Creator, now, cfg, cfg.Agents[p.Creator.Agent].Access)
	if err != nil {
		return persistence.Commit{}, err
	}
	if j.Paused = p.Why; j.Schedule.Every != "" && !p.Anchor.IsZero() {
		j.Schedule.Anchor = p.Anchor.UTC()
		j.Next = j.Schedule.Next(now)
	}
	stored := actors.Encode(snapshot{j})
	return persistence.Commit{Snapshot: stored, Put: []persistence.Record{{Key: j.indexKey(id), Value: stored}}}, nil
}
