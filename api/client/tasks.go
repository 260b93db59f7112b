package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/api"
)

// Tasks lists a page of the ledger, newest first: all, or those that have not ended.
func (c *Client) Tasks(ctx context.Context, open bool, after string, limit int) (api.TaskPage, error) {
	query := pageQuery(after, limit)
	query.Set("open", strconv.FormatBool(open))
	return call[api.TaskPage](ctx, c, request{path: []string{"tasks"}, query: query})
}

// Task describes one.
func (c *Client) Task(ctx context.Context, id string) (task.Task, error) {
	return call[task.Task](ctx, c, request{path: []string{"tasks", id}})
}

// CancelTask orders a task to end.
func (c *Client) CancelTask(ctx context.Context, id string) error {
	return c.do(ctx, request{method: http.MethodPost, path: []string{"tasks", id, "cancel"}})
}
