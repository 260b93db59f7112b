package sim

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
)

const (
	partGap  = "|"
	partsMax = 4
	// callsPerDeedMax is how often the model calls for one thing before it lets it be.
	callsPerDeedMax = 4
)

// say is a text for a person, from the model or a hook: "say-7.1|say-7.2".
type say struct {
	name   string
	turn   *input
	to     *place
	landed []int // for each part

	rank             int // its place among all that were queued; zero until it is
	delivery         string
	resent, unhinted bool

	answers bool // it is a task's result, and its owner's to pass on
	posted  bool // by a job
}

func (w *world) newSay(turn *input, to *place) *say {
	s := &say{name: "say-" + strconv.Itoa(len(w.says)), turn: turn, to: to, landed: make([]int, pick(w.dice, 1, 1, 2, partsMax))}
	if to == nil {
		s.to = &place{}
	}
	w.says = append(w.says, s)
	return s
}

// audience returns where a turn's answer is to show, or nil if it is for another agent.
func (in *input) audience() *place {
	if in.chore != nil && in.chore.Type == task.Subagent {
		return nil
	}
	return in.session.place
}

func (s *say) text() string {
	parts := make([]string, len(s.landed))
	for i := range parts {
		parts[i] = s.name + "." + strconv.Itoa(i+1)
	}
	return strings.Join(parts, partGap)
}

// say returns the say that a text begins with, or nil, and the number of that part.
func (w *world) say(text string) (_ *say, part int) {
	rest, ok := strings.CutPrefix(text, "say-")
	if !ok {
		return nil, 0
	}
	_, after, _ := strings.Cut(rest, ".")
	return w.says[leadingNumber(rest)], leadingNumber(after)
}

func leadingNumber(text string) int {
	n, _ := strconv.Atoi(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))])
	return n
}

// model does what the jobs of a turn wish for, and then answers.
type model struct{ p *process }

func (m model) Complete(ctx context.Context, req *agent.Request, stream func(string)) (agent.Response, error) {
	p, w, turn := m.p, m.p.w, ""
	messages := slices.Clone(req.Messages)
	for i := len(messages) - 1; turn == "" && i >= 0; i-- {
		turn = messages[i].Turn
	}
	e := p.begin(ctx, "model "+turn)
	if e == nil {
		return agent.Response{}, cutShort(ctx)
	}
	w.checkPairs(messages)
	if !p.work(e, w.weather.model) {
		return agent.Response{}, cutShort(ctx)
	}

	if w.strikes(w.weather.model) {
		return agent.Response{}, m.fail(e)
	}
	if calls := w.nextCalls(e.turn, messages); len(calls) > 0 {
		return agent.Response{Calls: calls}, nil
	}
	if (e.turn.chore != nil || e.turn.session.current.Woken) && w.chance(0.15) {
		w.saw("model: stays silent")
		return agent.Response{Text: "NO_REPLY"}, nil
	}
	text := w.newSay(e.turn, e.turn.audience()).text()
	stream(text)
	return agent.Response{Text: text, Truncated: w.strikes(w.weather.model)}, nil
}

func modelFailures() []agent.Failure {
	return []agent.Failure{agent.Transient, agent.Cut, agent.Stalled, agent.Overflow, agent.Rejected}
}

func (m model) fail(e *execution) error {
	w := m.p.w
	failure := pick(w.dice, append(modelFailures(), agent.Transient, agent.Cut, agent.Cut)...)
	w.note("model: "+string(failure), e.what)
	if failure == agent.Transient {
		m.p.permits[e.what].left++ // The request is made again under the same commit.
	}
	// The wait is longer than the gateway's own pause, which has a jitter that no seed decides.
	return &agent.ModelError{Failure: failure, Reason: "the simulated model failed", RetryAfter: 3 * time.Second}
}

// checkPairs refuses what a real provider would.
func (w *world) checkPairs(messages []*agent.Message) {
	var open []agent.Call
	for _, message := range messages {
		if message.Speaker == agent.ToolResult && len(open) > 0 && open[0].ID == message.CallID {
			open = open[1:]
			continue
		}
		w.must(len(open) == 0 && message.Speaker != agent.ToolResult, oneResult, "calls and results do not pair up at entry %d of a request", message.Seq)
		open = message.Calls
	}
	w.must(len(open) == 0, oneResult, "a request ends with open calls")
}

// jobsAtHand returns the jobs of the last turn that had any, which /retry takes up too.
// A turn that tasks have woken has none.
func (w *world) jobsAtHand(turn *input, messages []*agent.Message) (jobs []*job) {
	if turn.chore != nil {
		return []*job{turn.chore.job}
	}
	var last string
	for _, message := range messages {
		if message.Seq == 0 && strings.Contains(message.Text(), "Tell the user what matters") {
			jobs, last = nil, message.Turn
		}
		if message.Speaker != agent.User || message.Seq == 0 { // Notes have no number.
			continue
		}
		j := w.job(message.Text())
		w.must(j.input != nil && j.input.session == turn.session, rightPlace, "the model reads %s in %s", j.name, turn.session.name)
		if message.Turn != last {
			jobs, last = nil, message.Turn
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// nextCalls returns some of the calls that are still wanted. One whose outcome is
// in doubt is sometimes made again, as a real model might.
func (w *world) nextCalls(turn *input, messages []*agent.Message) (calls []agent.Call) {
	outcomes, made := map[*deed]agent.CallOutcome{}, map[*deed]int{}
	for _, message := range messages {
		if message.Speaker == agent.ToolResult {
			d := w.call(message.CallID).deed
			outcomes[d] = message.Outcome
			made[d]++
		}
	}

	if calls = w.takeUp(turn); len(calls) > 0 {
		return calls
	}
	for _, j := range w.jobsAtHand(turn, messages) {
		for _, d := range j.deeds {
			doubtful := outcomes[d] == agent.CallUnknown || outcomes[d] == agent.CallCancelled
			switch {
			case made[d] >= callsPerDeedMax, len(calls) > 0 && w.chance(0.6):
				continue
			case doubtful && w.chance(0.7):
				w.note("model: repeats a doubtful call", fmt.Sprint(d.tool.name, " for ", j.name))
			case made[d] > 0 && outcomes[d] != agent.CallNotStarted:
				continue
			}
			calls = append(calls, w.newCall(turn, j, d))
		}
	}
	return calls
}
