// Package importer moves an OpenClaw installation into Holdfast.
//
// An import is first rehearsed, which reads all of the source and writes nothing, so a damaged
// source changes nothing. Each thing is then stored together with a mark that says so. A repeat
// goes on where the last one ended, and brings back nothing that the user has since removed.
//
// Where Holdfast cannot say what OpenClaw allowed, it allows less, and the report says so.
package importer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Options describe an import.
type Options struct {
	From openclaw.Place
	// Config is the absolute path of Holdfast's config file, which need not exist.
	Config string
	Known  config.Known
	DryRun bool
	Now    time.Time
	// OpenStore opens the store of a config, and so keeps any gateway off it.
	OpenStore func(config.Config) (persistence.Store, error)
}

// Run imports an installation, or under DryRun says what that would do.
func Run(ctx context.Context, o Options) (*Report, error) {
	source, err := openclaw.Open(o.From)
	if err != nil {
		return nil, unchanged(err)
	}
	defer source.Close()

	p, err := newPlan(source, o)
	if err != nil {
		return nil, unchanged(err)
	}
	report, err := p.carry(ctx, ledger{})
	if err != nil || o.DryRun {
		return report, unchanged(err)
	}

	store, err := o.OpenStore(p.effective)
	if errors.Is(err, persistence.ErrLocked) {
		err = fmt.Errorf("a gateway is running on %s; stop it first, or in a cluster every node", p.effective.StateDir)
	}
	if err != nil {
		return nil, unchanged(err)
	}
	report, err = p.carry(ctx, ledger{store})
	if err := errors.Join(err, store.Close()); err != nil {
		return nil, fmt.Errorf("%w; what was imported so far is sound, and a repeat goes on from there", err)
	}
	return report, nil
}

func unchanged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("nothing was imported: %w", err)
}

// plan is what is decided before anything is written.
type plan struct {
	*translation
	options Options
	text    string // of the config that stands for OpenClaw's
	// effective is the config that a gateway will run on: that one, or else the user's own.
	effective config.Config
	proposed  config.Config
}

func newPlan(source *openclaw.Source, o Options) (*plan, error) {
	p := &plan{translation: translate(source), options: o}
	if err := source.CheckConfig(); err != nil {
		return nil, err
	}
	draft, err := p.file.draft()
	if err != nil {
		return nil, err
	}
	p.text, p.variables = draft.Text, draft.Variables

	p.effective, p.proposed, err = draft.Load(o.Config, o.Known)
	if invalid, ok := errors.AsType[*config.Error](err); ok && invalid.File == "" {
		return nil, fmt.Errorf("some of OpenClaw's settings become ones that Holdfast refuses; change those in %s, and import again: %w", source.File, err)
	}
	if err != nil {
		return nil, err
	}
	for _, path := range []string{o.Config, p.effective.StateDir} {
		if within(source.Dir, path) {
			return nil, fmt.Errorf("%s is inside %s, which an import never changes; put it elsewhere", path, source.Dir)
		}
	}
	return p, nil
}

// run is one pass over a plan: the rehearsal, or the import.
type run struct {
	*plan
	ledger
	report *Report
}

func (p *plan) carry(ctx context.Context, l ledger) (*Report, error) {
	r := run{plan: p, ledger: l, report: &Report{DryRun: l.rehearsal(), Variables: p.variables}}
	r.report.Left = append(r.report.Left, p.notes...)
	for _, step := range []func(context.Context) error{r.carryConfig, r.carryPairings, r.carryFiles, r.carrySessions, r.carryJobs} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return r.report, nil
}

// awaitsConfig is why something waits that belongs to an agent or a channel which is not in effect.
const awaitsConfig = "your own config lacks its agent or its channel; add those from the proposed config, and import again"

// adopted reports whether the config in effect has an agent and, unless that is empty, a channel
// that is the same bot as OpenClaw's.
func (p *plan) adopted(agent, channel string) bool {
	_, found := p.effective.Agents[agent]
	has, wants := p.effective.Channels[channel], p.proposed.Channels[channel]
	return found && has.Type == wants.Type && has.Token == wants.Token
}
