package stock

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

// Reminder is the message of each job.
const Reminder = "Remind me."

// AddJobs gives each job a session of its own.
func AddJobs(ctx context.Context, gateway *client.Client, count int, when schedule.Spec) error {
	callers, ctx := errgroup.WithContext(ctx)
	callers.SetLimit(32)
	for n := range count {
		callers.Go(func() error {
			_, err := gateway.AddJob(ctx, api.NewJob{Session: fmt.Sprint("job-", n), Spec: cron.Spec{Spec: when, Message: Reminder}})
			return err
		})
	}
	return callers.Wait()
}
