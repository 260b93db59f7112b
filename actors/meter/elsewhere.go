package meter

import (
	"context"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// The operator's sessions run on every node, and each has a tally. Under a cap a node tells the
// others of each call at once. All read the store now and then, for what they have not heard.
const (
	rereadGap       = 10 * time.Second
	rereadGapCapped = 2 * time.Second
)

// spent is what a try has cost on another node.
type spent struct {
	Line     *Line           `json:"line,omitempty"`
	Cooldown *agent.Cooldown `json:"cooldown,omitempty"`
}

func (s *Service) listen() {
	s.spending = actors.NewTopic(s.runtime, "spent", func(_ persistence.NodeID, heard spent) {
		switch tally := s.Peek(persistence.DefaultTenant); {
		case tally == nil:
		case heard.Line != nil:
			tally.add(*heard.Line)
		case heard.Cooldown != nil:
			tally.Cooldowns.Add(*heard.Cooldown)
		}
	})
	s.runtime.OnRefresh(s.reread)
}

func (t *Tally) shared() bool {
	return t.service.runtime.Cluster != nil && t.tenant == persistence.DefaultTenant
}

// reread raises the operator's tally to what is stored. It never lowers it, since that counts calls which are not stored yet.
func (s *Service) reread(ctx context.Context) error {
	tally, err := s.Open(ctx, persistence.DefaultTenant)
	if err != nil {
		return err
	}
	gap := rereadGap
	if len(tally.Caps()) > 0 {
		gap = rereadGapCapped
	}
	if time.Since(s.lastRead) < gap {
		return nil
	}
	used, err := s.Since(ctx, tally.tenant, s.MonthStart(tally.tenant))
	if err != nil {
		return err
	}
	s.lastRead = time.Now()

	tally.mu.Lock()
	defer tally.mu.Unlock()
	for day, stored := range byDay(used) {
		if counted := tally.days[day]; stored.Tokens() > counted.Tokens() || stored.Cost > counted.Cost {
			tally.days[day] = stored
		}
	}
	return nil
}

func byDay(used []Line) map[string]agent.Usage {
	days := map[string]agent.Usage{}
	for _, line := range used {
		days[line.Day] = days[line.Day].Plus(line.Usage)
	}
	return days
}
