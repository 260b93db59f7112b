package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/api"
)

// AddJob stores a scheduled job.
func (c *Client) AddJob(ctx context.Context, job api.NewJob) (cron.Job, error) {
	return call[cron.Job](ctx, c, request{method: http.MethodPost, path: []string{"cron"}, body: job})
}

// Jobs lists every job, in the order of their ids.
func (c *Client) Jobs(ctx context.Context) ([]cron.Job, error) {
	return collect(ctx, c, []string{"cron"}, url.Values{}, func(page api.JobPage) ([]cron.Job, string) { return page.Jobs, page.Next })
}

// Job describes one.
func (c *Client) Job(ctx context.Context, id string) (cron.Job, error) {
	return call[cron.Job](ctx, c, request{path: []string{"cron", id}})
}

// EditJob changes what spec gives of a job.
func (c *Client) EditJob(ctx context.Context, id string, spec cron.Spec) (cron.Job, error) {
	return call[cron.Job](ctx, c, request{method: http.MethodPatch, path: []string{"cron", id}, body: spec})
}

// OrderJob has a job "pause", "resume" or "run".
func (c *Client) OrderJob(ctx context.Context, id, order string) (cron.Job, error) {
	return call[cron.Job](ctx, c, request{method: http.MethodPost, path: []string{"cron", id, order}})
}

// RemoveJob deletes a job and its history.
func (c *Client) RemoveJob(ctx context.Context, id string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: []string{"cron", id}})
}

// Runs returns a job's newest runs, newest first.
func (c *Client) Runs(ctx context.Context, id string, limit int) (api.RunPage, error) {
	return call[api.RunPage](ctx, c, request{path: []string{"cron", id, "runs"}, query: url.Values{"limit": {strconv.Itoa(limit)}}})
}
