package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors/task"
)

// TaskPage is some of a tenant's ledger, newest first.
type TaskPage struct {
	Tasks []task.Task `json:"tasks"`
	Next  string      `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

func (r routes) taskRoutes() {
	route(r, readers(), atHome, http.MethodGet, "/tasks", "list-tasks", "List subagent runs, job runs and background commands", r.listTasks)
	route(r, readers(), atHome, http.MethodGet, "/tasks/{id}", "get-task", "Describe a task", r.getTask)
	route(r, admins(), atHome, http.MethodPost, "/tasks/{id}/cancel", "cancel-task", "End a task; its owner is told", r.cancelTask)
}

type listTasksInput struct {
	Open  bool   `query:"open" doc:"Only those that are queued or running."`
	After string `query:"after" maxLength:"100"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func (r routes) listTasks(ctx context.Context, who caller, in *listTasksInput) (*body[TaskPage], error) {
	tasks, err := r.Tasks.List(ctx, who.tenant, in.Open, in.After, in.Limit+1)
	var page TaskPage
	page.Tasks, page.Next = paged(tasks, in.Limit, func(t task.Task) string { return t.ID })
	return &body[TaskPage]{page}, err
}

func (r routes) getTask(ctx context.Context, who caller, in *IDPath) (*body[task.Task], error) {
	t, err := r.Tasks.Get(ctx, who.tenant, in.ID)
	return &body[task.Task]{t}, err
}

func (r routes) cancelTask(ctx context.Context, who caller, in *IDPath) (*struct{}, error) {
	return nil, r.Tasks.Cancel(ctx, who.tenant, in.ID)
}
