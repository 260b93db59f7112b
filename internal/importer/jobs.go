package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	jobIDLength = 10
	// centuryMS bounds an interval. Much more would overflow a duration.
	centuryMS = 100 * 365 * 24 * 60 * 60 * 1000
)

func (r run) carryJobs(ctx context.Context) error {
	for _, job := range r.source.State.Jobs {
		key, id := markKey("job", job.ID), digest(job.ID)[:jobIDLength]
		had, err := r.get(ctx, key)
		if err != nil {
			return err
		}
		if had != nil {
			r.report.Jobs.Earlier++
			continue
		}

		what := fmt.Sprintf("the job %q", job.Name)
		commit, changes, err := r.jobCommit(job, id)
		if err != nil {
			r.report.Left.add(what, "it is not imported: %v", err)
			continue
		}
		for _, change := range changes {
			r.report.Left.add(what, "%s", change)
		}
		commit.Put = append(commit.Put, mark(key))
		if err := r.change(ctx, cron.KindName, id, func(persistence.Claim) (persistence.Commit, error) { return commit, nil }); err != nil {
			return err
		}
		r.report.Jobs.New++
	}
	return nil
}

// jobCommit returns what stores a job, and how that differs from OpenClaw's, or else why it cannot be.
func (p *plan) jobCommit(job openclaw.Job, id string) (_ persistence.Commit, changes []string, err error) {
	agent := cmp.Or(job.Agent, p.defaultAgent, "main")
	paused := cron.Paused{Spec: cron.Spec{Name: job.Name}, Why: "it was imported from OpenClaw"}
	if !job.Enabled {
		paused.Why += ", where it was off"
	}
	if err := cmp.Or(p.jobObstacle(job, agent), setSchedule(&paused, job), setWork(&paused.Spec, job)); err != nil {
		return persistence.Commit{}, nil, err
	}

	c := p.reportsTo(job, agent)
	if !p.adopted(agent, channelOf(c)) {
		return persistence.Commit{}, nil, errors.New(awaitsConfig)
	}
	// In OpenClaw only an owner could make a job, so each is the operator's.
	creator := cron.Creator{Agent: agent, Session: ownersName(agent, "jobs")}
	creator.Origin = session.Origin{Sender: session.ChannelAPI + ":operator", Name: "user", Role: config.RoleOwner, Confidant: p.confidant(c)}
	if c != nil {
		creator.Session, creator.Origin.Route = session.ChatName(agent, c.Route), &c.Route
	} else {
		changes = append(changes, fmt.Sprintf("it reports to no chat, but to the session %s", creator.Session))
	}
	paused.Creator = creator

	if job.Target != "isolated" && job.Payload.Kind != "command" {
		changes = append(changes, "each run starts afresh, without its session's conversation")
	}
	if zone := p.effective.Timezone; job.Schedule.Kind == "cron" && job.Schedule.Zone == "" && p.file.Timezone != "" {
		changes = append(changes, "it went by the clock of OpenClaw's machine, and now goes by "+zone)
	}
	changes = append(changes, p.setLimits(&paused.Spec, job.Payload)...)
	commit, err := paused.Commit(id, p.options.Now, &p.effective)
	return commit, changes, err
}

func (p *plan) jobObstacle(job openclaw.Job, agent string) error {
	switch payload := job.Payload; {
	case p.file.Agents[agent] == nil:
		return fmt.Errorf("OpenClaw's config has no agent %s", agent)
	case job.Declaration != "" && payload.Kind != "heartbeat":
		return errors.New("OpenClaw or a plugin made it for itself")
	case job.Creator.Source == "channel" && !p.wasOwner(job.Creator.ID):
		return errors.New("whoever made it is no longer an owner, and here it would run as one")
	case job.Trigger != nil:
		return errors.New("a script decided whether it ran, and here it always would")
	case payload.Tools != nil && !payload.UsualTools && !slices.Contains(payload.Tools, "*"):
		return errors.New("it had only some tools, and here it would have all of its agent's")
	}
	return nil
}

func (p *plan) wasOwner(sender string) bool {
	return slices.ContainsFunc(p.root.At("commands", "ownerAllowFrom").Texts(), func(owner string) bool {
		return owner == sender || strings.HasSuffix(owner, ":"+sender)
	})
}

func setSchedule(paused *cron.Paused, job openclaw.Job) error {
	switch s := job.Schedule; s.Kind {
	case "at":
		paused.Spec.At = s.At
	case "cron":
		paused.Spec.Cron, paused.Spec.Zone = s.Cron, s.Zone
	case "every":
		if s.EveryMS < 0 || s.EveryMS > centuryMS || s.AnchorMS > 10*centuryMS {
			return errors.New("its interval, or the time that it counts from, is out of range")
		}
		paused.Spec.Every = (time.Duration(s.EveryMS) * time.Millisecond).String()
		if s.AnchorMS > 0 {
			paused.Anchor = time.UnixMilli(s.AnchorMS)
		}
	default:
		return fmt.Errorf("there is no schedule of the kind %s", s.Kind)
	}
	return nil
}

func setWork(spec *cron.Spec, job openclaw.Job) error {
	switch payload := job.Payload; payload.Kind {
	case "agentTurn", "systemEvent":
		spec.Message = cmp.Or(payload.Message, payload.Text)
	case "heartbeat":
		if strings.TrimSpace(job.Checklist) == "" {
			return errors.New("it is a heartbeat with no checklist; `holdfast cron add --heartbeat` makes one that reads HEARTBEAT.md")
		}
		spec.Message = "Go through this checklist, and report only what needs attention.\n\n" + job.Checklist
	case "command":
		if len(payload.Env) > 0 {
			return fmt.Errorf("its variables (%s) may be secrets, and a job's command is shown", strings.Join(slices.Sorted(maps.Keys(payload.Env)), ", "))
		}
		if spec.Command = shellLine(payload.Argv...); payload.Input != "" {
			spec.Command = shellLine("printf", "%s", payload.Input) + " | " + spec.Command
		}
		if payload.Dir != "" {
			spec.Command = shellLine("cd", payload.Dir) + " && " + spec.Command
		}
	default:
		return fmt.Errorf("there is no job of the kind %s", payload.Kind)
	}
	return nil
}

func (p *plan) setLimits(spec *cron.Spec, payload openclaw.Payload) (changes []string) {
	if payload.Model != "" {
		model, _ := p.carriedModel(payload.Model)
		if _, err := p.effective.FindModel(model); err == nil {
			spec.Model = model
		} else {
			changes = append(changes, "it uses its agent's model, as the provider of "+payload.Model+" is not imported")
		}
	}
	if limit := p.effective.Limits.TurnTime; payload.Seconds > limit.Seconds() {
		return append(changes, fmt.Sprintf("a run gets the %s of limits.turn_time", limit))
	}
	spec.Timeout = seconds(payload.Seconds)
	return changes
}
