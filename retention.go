package holdfast

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// retentionLookGap is how soon after a start or a reload `retention.transcripts` takes effect.
	retentionLookGap = 5 * time.Second
	// A pass reads every session, so the next comes after a tenth of the retention, and at least daily.
	passesPerRetention = 10
	passGapMax         = 24 * time.Hour
)

func (g *Gateway) retention() config.Retention {
	return g.configOf(persistence.DefaultTenant).Retention
}

// expireTranscripts enforces `retention.transcripts` until ctx ends. What a pass misses, the next finds.
func (g *Gateway) expireTranscripts(ctx context.Context) {
	look := time.NewTicker(retentionLookGap)
	defer look.Stop()

	var passed time.Time
	for {
		select {
		case <-look.C:
		case <-ctx.Done():
			return
		}
		keep, now := g.retention().Transcripts, g.runtime.Scheduler.Now()
		if keep == 0 || now.Sub(passed) < min(keep/passesPerRetention, passGapMax) || g.runtime.Phase() != actors.Running || g.runtime.Paused() {
			continue
		}
		passed = now
		for tenant := range g.lodgings.Range {
			g.expireTranscriptsOf(ctx, tenant.(persistence.Tenant), now, keep)
		}
	}
}

func (g *Gateway) expireTranscriptsOf(ctx context.Context, tenant persistence.Tenant, now time.Time, keep time.Duration) {
	if !g.runtime.Holds(actors.Home(tenant)) {
		return // Another node does it.
	}
	sessions, err := g.sessions.Expire(ctx, tenant, now.Add(-keep))
	if errors.Is(err, actors.ErrNotRunning) {
		return // A suspended tenant stays as it is.
	}
	log := g.log.WithField("tenant", tenant).WithField("retention", keep.String())
	if sessions > 0 {
		log.WithField("sessions", sessions).Info("removed transcripts that were past retention.transcripts")
	}
	if err := errors.Join(err, g.store.Prune(ctx, tenant, now.Add(-blobGrace))); err != nil && ctx.Err() == nil {
		log.WithError(err).Warn("could not remove all that is past retention.transcripts; the next pass tries again")
	}
}
