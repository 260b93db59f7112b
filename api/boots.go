package api

import (
	"cmp"
	"context"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors/guardian"
)

// casesCountedMax is how many of one boot's cases are counted.
const casesCountedMax = 1000

// BootList is the boots on record, newest first.
type BootList struct {
	Boots []BootReport `json:"boots"`
}

// Boot is one life of a gateway's process, or of a node's.
type Boot struct {
	guardian.Boot
	After   string `json:"after,omitempty" enum:"stop,crash" doc:"How the one before it ended, on the same node."`
	Running bool   `json:"running,omitempty"`
}

// BootReport is a boot, with what it found of one tenant's work.
type BootReport struct {
	Boot
	Outcomes map[string]int `json:"outcomes" doc:"Its cases by outcome. Those of messages that were being sent count under send."`
	More     bool           `json:"more,omitempty" doc:"It has more cases than the 1,000 that are counted."`
}

func (r routes) listBoots(ctx context.Context, who caller, _ *struct{}) (*body[BootList], error) {
	boots, err := r.bootsFor(ctx, who)
	if err != nil {
		return nil, err
	}
	var list BootList
	for _, boot := range slices.Backward(boots) {
		cases, err := r.Guardian.Cases(ctx, who.tenant, boot.Number, "", casesCountedMax+1)
		if err != nil {
			return nil, err
		}
		report := BootReport{Boot: boot, Outcomes: map[string]int{}, More: len(cases) > casesCountedMax}
		for _, c := range cases[:min(len(cases), casesCountedMax)] {
			report.Outcomes[cmp.Or(c.Outcome, c.During)]++
		}
		list.Boots = append(list.Boots, report)
	}
	return &body[BootList]{list}, nil
}

// bootsFor returns those on record, oldest first. Only the operator is told their nodes.
func (s *server) bootsFor(ctx context.Context, who caller) ([]Boot, error) {
	alive := map[string]bool{s.nodeName(): true}
	if s.Runtime.Cluster != nil {
		roster, err := s.roster(ctx)
		if err = cmp.Or(err, s.Guardian.Recall(ctx)); err != nil {
			return nil, err
		}
		for _, node := range roster.Nodes {
			alive[node.Name] = true
		}
	}
	boots := relateBoots(s.Guardian.Boots(), alive)
	for i := range boots {
		if who.key != nil {
			boots[i].Node = ""
		}
	}
	return boots, nil
}

// relateBoots says of each boot how its node's last one ended, and whether it is the latest of a node that is alive.
func relateBoots(recorded []guardian.Boot, alive map[string]bool) []Boot {
	slices.SortStableFunc(recorded, func(a, b guardian.Boot) int { return cmp.Compare(a.Number, b.Number) })
	boots, latest := make([]Boot, len(recorded)), map[string]*Boot{}
	for i, boot := range recorded {
		boots[i].Boot = boot
		if before := latest[boot.Node]; before != nil && before.Stopped {
			boots[i].After = "stop"
		} else if before != nil {
			boots[i].After = "crash"
		}
		latest[boot.Node] = &boots[i]
	}
	for node, boot := range latest {
		boot.Running = alive[node]
	}
	return boots
}
