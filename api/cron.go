package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// NewJob is a job, and where its results are to go.
type NewJob struct {
	cron.Spec
	Session string `json:"session" minLength:"1" doc:"A chat's session, such as main:telegram:42, or an API session. Its agent runs the job."`
}

// JobPage is some of a tenant's jobs, in the order of their ids.
type JobPage struct {
	Jobs []cron.Job `json:"jobs"`
	Next string     `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

// RunPage is some of a job's history, newest first.
type RunPage struct {
	Runs []cron.Run `json:"runs"`
	Next int        `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

func (r routes) cronRoutes() {
	route(r, admins(), atHome, http.MethodPost, "/cron", "add-job", "Add a scheduled job", r.addJob)
	route(r, readers(), atHome, http.MethodGet, "/cron", "list-jobs", "List scheduled jobs", r.listJobs)
	route(r, readers(), atHome, http.MethodGet, "/cron/{id}", "get-job", "Describe a job", onJob(r.Cron.Get))
	route(r, admins(), atHome, http.MethodPatch, "/cron/{id}", "edit-job", "Change a job; what is left out stays", r.editJob)
	route(r, admins(), atHome, http.MethodDelete, "/cron/{id}", "remove-job", "Remove a job and its history", r.removeJob)
	route(r, admins(), atHome, http.MethodPost, "/cron/{id}/pause", "pause-job", "Stop a job's schedule", onJob(r.Cron.Pause))
	route(r, admins(), atHome, http.MethodPost, "/cron/{id}/resume", "resume-job", "Start a job's schedule again", onJob(r.Cron.Resume))
	route(r, admins(), atHome, http.MethodPost, "/cron/{id}/run", "run-job", "Run a job now", onJob(r.Cron.Run))
	route(r, readers(), atHome, http.MethodGet, "/cron/{id}/runs", "list-runs", "Read a job's history", r.listRuns)
}

func onJob(do func(context.Context, persistence.Tenant, string) (cron.Job, error)) func(context.Context, caller, *IDPath) (*body[cron.Job], error) {
	return func(ctx context.Context, who caller, in *IDPath) (*body[cron.Job], error) {
		job, err := do(ctx, who.tenant, in.ID)
		return &body[cron.Job]{job}, err
	}
}

func (r routes) addJob(ctx context.Context, who caller, in *body[NewJob]) (*body[cron.Job], error) {
	home, err := who.nameOf(SessionPath{in.Body.Session})
	if err != nil {
		return nil, err
	}
	creator := cron.Creator{Agent: home.Agent(), Session: home, Origin: who.origin(apiSenderName)}
	if creator.Origin.Route = home.Route(); creator.Origin.Route != nil {
		chat, _ := r.Sessions.Get(ctx, who.tenant, home) // One that is not known to be an owner's gets no private notes.
		creator.Origin.Confidant = chat.Confidant
	}

	_, agentKnown := who.Config.Agents[creator.Agent]
	_, channelKnown := who.Config.Channels[home.Channel()]
	if !agentKnown || !channelKnown && home.Channel() != session.ChannelAPI {
		return nil, invalid("session", "a job's results go to AGENT:CHANNEL:CHAT, for an agent and a channel in the config, or to an API session such as %s:api:notes",
			who.Config.DefaultAgent())
	}
	job, err := r.Cron.Add(ctx, who.tenant, creator, in.Body.Spec)
	return &body[cron.Job]{job}, err
}

type listJobsInput struct {
	After string `query:"after" maxLength:"100"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (r routes) listJobs(ctx context.Context, who caller, in *listJobsInput) (*body[JobPage], error) {
	jobs, err := r.Cron.List(ctx, who.tenant, in.After, in.Limit+1)
	var page JobPage
	page.Jobs, page.Next = paged(jobs, in.Limit, func(j cron.Job) string { return j.ID })
	return &body[JobPage]{page}, err
}

type editJobInput struct {
	IDPath
	Body cron.Spec
}

func (r routes) editJob(ctx context.Context, who caller, in *editJobInput) (*body[cron.Job], error) {
	job, err := r.Cron.Edit(ctx, who.tenant, in.ID, in.Body)
	return &body[cron.Job]{job}, err
}

func (r routes) removeJob(ctx context.Context, who caller, in *IDPath) (*struct{}, error) {
	return nil, r.Cron.Remove(ctx, who.tenant, in.ID)
}

type listRunsInput struct {
	IDPath
	After int `query:"after" minimum:"0"`
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func (r routes) listRuns(ctx context.Context, who caller, in *listRunsInput) (*body[RunPage], error) {
	runs, err := r.Cron.Runs(ctx, who.tenant, in.ID, in.After, in.Limit+1)
	var page RunPage
	page.Runs, page.Next = paged(runs, in.Limit, func(run cron.Run) int { return run.Number })
	return &body[RunPage]{page}, err
}
