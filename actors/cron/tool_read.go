package cron

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	runsShown = 20

	localLayout = "Mon 2006-01-02 15:04:05 MST"
)

func (s *Service) show(ctx context.Context, scope agent.Scope, args toolArguments) (string, error) {
	if args.Action == "runs" {
		return s.showRuns(ctx, scope, args.ID)
	}

	list := s.jobsOf
	if args.All && scope.Role == config.RoleOwner {
		list = s.jobsOfAgent
	}
	jobs, err := list(ctx, scope)
	// What is still to run comes first, since the output may be cut.
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(len(b.Upcoming), len(a.Upcoming)) })
	lines := make([]string, len(jobs))
	for i, j := range jobs {
		lines[i] = describe(j)
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no jobs."), err
}

// jobsOf describes the jobs that the caller has made.
func (s *Service) jobsOf(ctx context.Context, scope agent.Scope) ([]Job, error) {
	records, err := s.runtime.Store.Scan(ctx, scope.Tenant, persistence.Range{Prefix: jobsOfKey(scope.Agent, scope.Sender)})
	if err != nil || len(records) == 0 {
		return nil, err
	}
	keys := make([]persistence.Key, len(records))
	for i, record := range records {
		keys[i] = persistence.SnapshotKey(KindName, record.Key.Last())
	}
	snapshots, err := s.runtime.Store.Get(ctx, scope.Tenant, keys...)
	if err != nil {
		return nil, err
	}

	jobs := make([]Job, len(records))
	for i, record := range records {
		if snapshots[i] == nil {
			snapshots[i] = record.Value
		}
		jobs[i] = viewOf(record.Key.Last(), snapshots[i])
	}
	return jobs, nil
}

func (s *Service) jobsOfAgent(ctx context.Context, scope agent.Scope) ([]Job, error) {
	jobs, err := s.List(ctx, scope.Tenant, "", 0)
	return slices.DeleteFunc(jobs, func(j Job) bool { return j.Session.Agent() != scope.Agent }), err
}

func describe(j Job) string {
	text := fmt.Sprintf("Job %s, %q: %s, %s.", j.ID, j.Name, j.Schedule, strings.TrimSpace(j.State+" "+j.Reason))
	if work := cmp.Or(j.Message, j.Command); work != j.Name {
		text += fmt.Sprintf(" It does: %q.", agent.Clip(work, 300))
	}
	if len(j.Upcoming) > 0 {
		times := make([]string, len(j.Upcoming))
		for i, t := range j.Upcoming {
			times[i] = t.Format(localLayout)
		}
		text += " Next: " + strings.Join(times, "; ") + "."
	}
	return text
}

func (s *Service) showRuns(ctx context.Context, scope agent.Scope, id string) (string, error) {
	j, err := s.reach(ctx, scope, id)
	if err != nil || j.Runs == 0 {
		return "It has not run yet.", err
	}
	runs, err := s.Runs(ctx, scope.Tenant, id, 0, runsShown)
	lines := make([]string, len(runs))
	for i, run := range runs {
		lines[i] = fmt.Sprintf("%s: %s %q", run.Slot.In(j.Schedule.Location()).Format(localLayout), run.Outcome, run.Summary)
	}
	return strings.Join(lines, "\n"), err
}
