package sim

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/api"
)

const (
	cronTool = "cron"
	// execTool stands in for the shell, which a scheduled command runs in.
	execTool = "exec"
	// activePlansMax is how many schedules may be going before people stop making more.
	activePlansMax = 2
)

// plan is a cron job that somebody has asked for, and what its commits show of it.
type plan struct {
	job     *job          // whose it is; each run gets a job of its own
	every   time.Duration // zero if it runs once
	command bool

	id      string // once it is stored
	stored  storedPlan
	removed bool
	resumes int       // that somebody has asked for
	owed    time.Time // the first slot that has neither run nor been skipped

	runs  map[int]cron.Run
	tries []*chore // of a slot that comes once
	posts []string // since it last took a result
}

func (p *plan) active() bool {
	return p.id != "" && !p.removed && p.stored.Paused == "" && (!p.stored.Next.IsZero() || p.stored.Running != nil)
}

func (w *world) plansWhere(matches func(*plan) bool) []*plan {
	return slices.DeleteFunc(inKeyOrder(w.plans), func(p *plan) bool { return !matches(p) })
}

// newPlan returns a job's description as the fields of a JSON object. Its name is how it is known again.
func (w *world) newPlan(sender string, at *place) (_ *plan, fields string) {
	j := &job{name: w.nextJob(), sender: sender, place: at}
	p := &plan{job: j, command: w.chance(0.3), runs: map[int]cron.Run{}}
	j.plan, w.jobs = p, append(w.jobs, j)

	schedule, gap, work := "at", pick(w.dice, time.Second, 3*time.Second, 10*time.Second), "message"
	if w.chance(0.5) {
		schedule, p.every = "every", 2*gap
		gap = p.every
	}
	if p.command {
		work = "command"
	}
	return p, fmt.Sprintf(`%q:%q,%q:%q,"missed":%q,"overlap":%q`, schedule, gap, work, j.name,
		pick(w.dice, cron.MissedLatest, cron.MissedSkip, cron.MissedAll), pick(w.dice, cron.OverlapSkip, cron.OverlapQueue, cron.OverlapReplace))
}

// cronArguments adds a job, or gives an order to one, which may be another's.
func (w *world) cronArguments(c *call) string {
	active := w.plansWhere((*plan).active)
	if len(active) == 0 || (len(active) < activePlansMax && w.chance(0.6)) {
		var fields string
		c.adds, fields = w.newPlan(c.job.sender, c.job.place)
		return `{"action":"add",` + fields + "}"
	}
	c.orders = pick(w.dice, active...)
	order := pick(w.dice, "pause", "remove", "run")
	return fmt.Sprintf(`{"action":%q,"id":%q%*s}`, order, c.orders.id, len(w.calls), "")
}

// scheduled judges a call of the cron tool that has its result.
func (w *world) scheduled(c *call) {
	switch within := c.turn.chore; {
	case c.adds != nil:
		w.must(c.done == (c.adds.id != ""), spawnedWithItsCall, "%s and the job that it adds do not agree", c.id)
		w.must(!c.done || within == nil, noMoreAuthority, "%s adds a job from within a task", c.id)
		if c.done {
			w.saw("cron: added by the tool")
		}
	case c.done:
		w.saw("cron: ordered by the tool")
		w.must(within == nil || within.Owner.Name == c.orders.id, noMoreAuthority, "%s changes a job from within another task", c.id)
		w.must(c.job.sender == "" || c.job.sender == owner || c.job.sender == c.orders.job.sender, noMoreAuthority, "%s changes another's job", c.id)
	}
}

func (w *world) scheduleAsOperator() {
	at := pick(w.dice, w.places...)
	if at.session == "" || len(w.plansWhere((*plan).active)) >= activePlansMax {
		return
	}
	p, fields := w.newPlan("", at)
	body := fmt.Sprintf(`{"session":%q,%s}`, at.session, fields)
	w.request(newRequest(http.MethodPost, api.Prefix+"/cron", body), func(response *httptest.ResponseRecorder) {
		if response != nil && response.Code < http.StatusMultipleChoices {
			w.saw("cron: added by the operator")
			w.must(p.id != "", acknowledgedIsStored, "%s is acknowledged, and is not stored", p.job.name)
		}
	})
}

func (w *world) orderAsOperator() {
	if plans := w.plansWhere(func(p *plan) bool { return p.active() || p.stored.Paused != "" }); len(plans) > 0 {
		w.order(pick(w.dice, plans...), pick(w.dice, "pause", "pause", "resume", "run", "run", "remove"))
	}
}

// order has the operator act on a job. A pause is often taken back soon.
func (w *world) order(p *plan, order string) {
	method, path := http.MethodPost, api.Prefix+"/cron/"+p.id+"/"+order
	if order == "remove" {
		method, path = http.MethodDelete, strings.TrimSuffix(path, "/remove")
	}
	if order == "resume" {
		p.resumes++
	}
	w.operate(method, path, func() {
		w.saw("cron: " + order + " by the operator")
		w.must(order != "remove" || p.removed, acknowledgedIsStored, "the removal of %s is acknowledged, and it is still stored", p.id)
		if order == "pause" && w.chance(0.6) {
			w.react(3*time.Second, func() { w.order(p, "resume") })
		}
	})
}

// retirePlans ends the schedules that would go on for ever.
func (w *world) retirePlans() {
	for _, p := range w.plansWhere(func(p *plan) bool { return p.active() && p.every > 0 }) {
		w.order(p, pick(w.dice, "pause", "remove"))
	}
}
