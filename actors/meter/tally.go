package meter

import (
	"fmt"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// stopAt is the share of a hosted tenant's quota at which work that was acknowledged stops too.
const stopAt = 1.2

// Tally is what a tenant has used this month, and the cooldowns that its sessions
// share. Its methods do no I/O.
type Tally struct {
	Cooldowns agent.Cooldowns

	service *Service
	tenant  persistence.Tenant

	mu     sync.Mutex
	days   map[string]agent.Usage
	logged map[string]string // what the log was last told, by cap
}

// Used returns the usage of today and of this month.
func (t *Tally) Used() (today, month agent.Usage) { return t.usedOn(t.service.today(t.tenant)) }

func (t *Tally) usedOn(day string) (today, month agent.Usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for other, usage := range t.days {
		if monthOf(other) == monthOf(day) {
			month = month.Plus(usage)
		}
	}
	return t.days[day], month
}

// Caps returns those that are set, the monthly ones first.
func (t *Tally) Caps() (caps []Cap) {
	cfg, _ := t.service.settings(t.tenant)
	limits, quota := &cfg.Limits, cfg.Tenancy != nil
	if limits.DailyCost+limits.MonthlyCost == 0 && limits.DailyTokens == 0 && limits.MonthlyTokens == 0 {
		return nil
	}
	day := t.service.today(t.tenant)
	today, month := t.usedOn(day)
	for _, c := range []Cap{
		{"monthly_cost", monthOf(day), month.Cost, limits.MonthlyCost, quota},
		{"monthly_tokens", monthOf(day), float64(month.Tokens()), float64(limits.MonthlyTokens), quota},
		{"daily_cost", day, today.Cost, limits.DailyCost, quota},
		{"daily_tokens", day, float64(today.Tokens()), float64(limits.DailyTokens), quota},
	} {
		if c.Limit > 0 {
			caps = append(caps, c)
		}
	}
	return caps
}

// Admit returns a [agent.Capped] error if no call may be made now. A quota has refused new
// work by then, and lets a turn that a person was promised go a little past it.
func (t *Tally) Admit(promised bool) error {
	for _, c := range t.Caps() {
		if c.Reached() && (!promised || !c.Quota || c.Used >= stopAt*c.Limit) {
			return &agent.ModelError{Failure: agent.Capped, Reason: c.Refusal()}
		}
	}
	return nil
}

// Reached returns the first cap that is, and how long it is until that is renewed.
func (t *Tally) Reached() (_ Cap, renewal time.Duration, _ bool) {
	for _, c := range t.Caps() {
		if !c.Reached() {
			continue
		}
		now := t.service.now(t.tenant)
		year, month, day := now.Date()
		if day++; c.monthly() {
			month, day = month+1, 1
		}
		return c, time.Date(year, month, day, 0, 0, 0, 0, now.Location()).Sub(now), true
	}
	return Cap{}, 0, false
}

// Charge counts a try at once, and adds it to a bill.
func (t *Tally) Charge(bill *Bill, agentID string, try agent.Try) {
	if try.Cooldown != nil {
		bill.cooldowns = append(bill.cooldowns, *try.Cooldown)
		if t.shared() {
			t.service.spending.TellOthers(spent{Cooldown: try.Cooldown})
		}
	}
	if try.Err != nil && try.Usage == (agent.Usage{}) {
		return
	}
	line := Line{Day: t.service.today(t.tenant), Agent: agentID, Model: try.Model.Model, Calls: 1, Usage: try.Usage}
	if !try.Model.Priced() && try.Usage.Cost == 0 {
		line.Unpriced = 1
	}
	bill.lines = bill.lines.with(line)
	if t.add(line); t.shared() && len(t.Caps()) > 0 {
		t.service.spending.TellOthers(spent{Line: new(line)})
	}
}

func (t *Tally) add(line Line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.days[line.Day] = t.days[line.Day].Plus(line.Usage)
}

// Close finishes a bill that is about to be recorded.
func (t *Tally) Close(bill *Bill) {
	for _, c := range t.Caps() {
		if c.near() {
			bill.Warnings = append(bill.Warnings, c)
			t.log(c)
		}
	}
}

func (t *Tally) log(c Cap) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id := fmt.Sprint(c.ID(), c.Reached()); t.logged[c.Key] != id {
		t.logged[c.Key] = id
		t.service.runtime.Log.WithFields(logrus.Fields{"subsystem": "usage", "tenant": t.tenant}).Warn(c.String())
	}
}

// Post stores a bill by itself, because the result that it came with is unwanted.
func (t *Tally) Post(bill Bill) {
	for _, line := range bill.lines {
		t.service.meters.Post(t.tenant, KindName, charge{Line: line, At: t.service.now(t.tenant).Unix()}, func(error) {})
	}
}
