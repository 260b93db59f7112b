package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Interpreter runs scripts.
type Interpreter interface {
	// Run replays a script's journal, and goes on until the script ends or has nothing
	// in flight and must wait. It returns only once every call that it began has.
	Run(ctx context.Context, run *ScriptRun) (ScriptRest, error)
	// Guide returns what a model that is offered only scripts must know of its tools.
	Guide(tools []agent.ToolSpec) string
}

// ScriptRun is a script's way to its session, for one stretch of running. Its methods
// belong to the goroutine of [Interpreter.Run].
type ScriptRun struct {
	Source  string
	Seed    uint64
	Began   time.Time
	Journal []Settled
	// Yielded is the last request to yield that has had its effect.
	Yielded  int
	Limits   config.Limits
	CallsMax int

	worker *worker
	turn   string
	route  *delivery.Route
	view   scriptView
	desks  map[int]*taskDesk
	// placed counts the places in the background that its calls have taken, and adopted those that the session knows of.
	placed  atomic.Int32
	adopted int
}

// scriptView is how things stood at the session's last word.
type scriptView struct {
	settings *Settings
	scope    agent.Scope
	script   script
}

// ScriptRest is why a script has stopped running. With none of End, Held, Yield and Until set, it goes on at once.
type ScriptRest struct {
	// Unsaved are the answers that it has had since the last [ScriptRun.Admit].
	Unsaved []Settled
	Output  string // all of it, from the script's start

	End    *ScriptEnd
	Held   *Nested
	Yield  int // the request's number
	Reason string
	Until  time.Time
}

// ScriptEnd is a script's value or, with Code, its failure.
type ScriptEnd struct {
	Value       string
	Code, Error string
}

func (r *ScriptRun) run(ctx context.Context, w *worker) result {
	defer w.showTyping(r.turn, r.route)()

	r.worker, r.desks = w, map[int]*taskDesk{}
	pages, err := w.runtime.Store.Scan(ctx, w.tenant, persistence.Range{Prefix: journalKey(w.name, r.view.script.ID)})
	if err != nil {
		return unprepared{err: err}
	}
	rest := ScriptRest{End: &ScriptEnd{Code: CodeDeparted, Error: "The script cannot go on, since its journal has expired or is unreadable."}}
	if r.open(pages) {
		if rest, err = w.Scripts.Run(ctx, r); err != nil {
			return unprepared{err: err} // The session has moved on, or is about to restart.
		}
	}
	return scriptRested{ScriptRest: rest, report: r.report(rest)}
}

func (r *ScriptRun) open(pages []persistence.Record) bool {
	if len(pages) != r.view.script.Pages+1 || json.Unmarshal(pages[0].Value, &r.Source) != nil {
		return false
	}
	answers, err := actors.DecodeAll[[]Settled](pages[1:])
	r.Journal = slices.Concat(answers...)
	return err == nil
}

func (r *ScriptRun) report(rest ScriptRest) string {
	s := &r.view.script
	report := scriptReport{Status: "completed", Calls: len(rest.Unsaved), Output: rest.Output[min(s.Shown, len(rest.Output)):]}
	switch end := rest.End; {
	case rest.Yield != 0:
		report.Status, report.RunID, report.Reason = "waiting", s.ID, rest.Reason
	case end == nil:
		return ""
	case end.Code != "":
		report.Status, report.Code, report.Error = "failed", end.Code, end.Error
	case json.Valid([]byte(end.Value)):
		report.Value = json.RawMessage(end.Value)
	case end.Value != "":
		report.Value = actors.Encode(end.Value)
	}
	return r.view.settings.Tools.Fit(r.view.scope, report.render(s))
}

// Now is the session's clock.
func (r *ScriptRun) Now() time.Time { return r.worker.runtime.Scheduler.Now() }

// Tools returns those that the script can call.
func (r *ScriptRun) Tools() []agent.ToolSpec {
	return r.view.settings.Tools.Catalog(r.view.scope.Agent)
}

// Free reports whether a call changes nothing and needs no approval, and so need not be admitted.
// Its answer has to be in the journal only before something that does change things.
func (r *ScriptRun) Free(n Nested) bool {
	settings, scope, call := r.view.settings, r.view.scope, n.call()
	return n.Name == LoadResult ||
		settings.Tools.Replay(call) == agent.Safe && !settings.Config.Agents[scope.Agent].Asks(n.Name) && !settings.Tools.Unconfined(scope, call)
}

// Planned reports whether a call reads before it is admitted. It must see what the calls before it have done.
func (r *ScriptRun) Planned(n Nested) bool {
	settings := r.view.settings
	return settings.Transactions[n.Name].plans(n.call()) && settings.Tools.Replay(n.call()) == agent.Transactional
}

// Admit adds answers to the journal and asks for calls, in one commit. After an error the run must end.
func (r *ScriptRun) Admit(ctx context.Context, answers []Settled, calls []Nested) (Admission, error) {
	step := &scriptStep{run: r, answers: answers, desks: map[int]*taskDesk{}, over: make(chan struct{})}
	for _, n := range calls {
		asked := askedCall{Nested: n}
		if settings := r.view.settings; r.Planned(n) && settings.Tools.Check(r.view.scope, n.call()) == nil {
			asked.plan = new(planTool{tool: settings.Transactions[n.Name], scope: r.view.scope, call: n.call()}.plan(ctx))
		}
		step.asked = append(step.asked, asked)
	}
	if err := r.worker.sessions.Offer(ctx, r.worker.tenant, string(r.worker.name), message{step: step}); err != nil {
		return Admission{}, err
	}
	select {
	case <-step.over:
	case <-ctx.Done():
		return Admission{}, ctx.Err()
	}
	r.view = step.view
	maps.Copy(r.desks, step.desks)
	return step.Admission, nil
}

// Call returns the function that makes a call which is free or has been started. That may run on any goroutine.
func (r *ScriptRun) Call(n Nested) func(context.Context) Settled {
	tools, scope, call := r.view.settings.Tools, r.view.scope, n.call()
	scope.Room, scope.Script = agent.ScriptOutputBytesMax, true
	scope.Key = r.worker.name.callKey(r.worker.tenant, fmt.Sprint(r.view.script.ID, " ", r.Began.UnixNano(), " ", n.Digest()))
	answer := Settled{ID: n.ID, Digest: n.Digest()}
	if desk, admitted := r.desks[n.ID]; admitted {
		delete(r.desks, n.ID)
		if answer.call, answer.tasks = &n, desk; desk != nil {
			scope.Tasks = desk
		}
	}

	return func(ctx context.Context) Settled {
		if n.Name == LoadResult {
			answer.Value, answer.Outcome = r.worker.loadResult(ctx, scope, n)
			answer.JSON = answer.Outcome == agent.CallDone
			return answer
		}
		if err := cmp.Or(tools.Check(scope, call), r.worker.runtime.CheckLease()); err != nil {
			answer.Value, answer.Outcome = notRun(err.Error()), agent.CallRefused
		} else {
			answer.Value, answer.Outcome = tools.Run(ctx, scope, call)
		}
		if answer.call == nil { // The others are counted with their entries.
			answer.free = &agent.Call{Name: n.Name, Arguments: auditDetail(tools, n.Arguments)}
			r.worker.runtime.Metrics.ToolCalls.WithLabelValues(string(answer.Outcome)).Inc()
		}
		return answer
	}
}
