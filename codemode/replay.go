package codemode

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/codemode/engine"
)

const (
	outputBytesMax  = 1 << 20
	journalBytesMax = 128 << 20
	// openBytesMax bounds the arguments of the calls that have no answer yet.
	openBytesMax = 32 << 20
)

// replay starts the script, and gives it every answer that it has had before.
func (r *run) replay(e *engine.Engine) error {
	limits := engine.Limits{MemoryMB: r.host.Limits.ScriptMemoryMB, CPU: r.host.Limits.ScriptTime, OutputBytes: outputBytesMax}
	program := engine.Program{Source: r.host.Source, Seed: r.host.Seed, Now: r.clock, Limits: limits}
	for _, tool := range r.tools {
		program.Tools = append(program.Tools, tool.Name)
	}
	script, progress, err := e.Start(r.ctx, program)
	if err != nil {
		return err
	}
	r.script = script
	r.advance(progress)

	for _, answer := range r.host.Journal {
		if request, asked := r.open[answer.ID]; !asked || request.Digest() != answer.Digest {
			r.depart(answer.ID)
			break
		}
		if err := r.deliver(answer); err != nil {
			return err
		}
	}
	r.host.Journal = nil
	r.queue = slices.DeleteFunc(r.queue, func(n session.Nested) bool { return !r.isOpen(n.ID) })
	return nil
}

// depart stops a script that has not asked for what its journal says that it did.
func (r *run) depart(id int) {
	if r.end != nil && r.end.Code != "" && r.end.Code != string(engine.Exception) {
		return // It has run into a limit on the way, which says more.
	}
	r.end = &session.ScriptEnd{Code: session.CodeDeparted, Error: fmt.Sprintf(
		"The script was run again after a pause, and its request %d was not the same as before, so it was stopped. Its tools may have changed.", id)}
}

func (r *run) isOpen(id int) bool {
	_, open := r.open[id]
	return open
}

func (r *run) forget(id int) {
	r.openBytes -= len(r.open[id].Arguments)
	delete(r.open, id)
}

// deliver gives the script an answer, unless it has ended.
func (r *run) deliver(answer session.Settled) error {
	request := r.open[answer.ID]
	r.forget(answer.ID)
	r.timers.remove(answer.ID)
	if answer.Time.After(r.clock) {
		r.clock = answer.Time
	}
	switch r.journalBytes += len(answer.Value); {
	case answer.Outcome == agent.CallUnknown:
		r.end = &session.ScriptEnd{Code: session.CodeUnknown, Error: "Outcome unknown, so the script was stopped. " + answer.Value}
	case r.journalBytes > journalBytesMax:
		r.fail(engine.OutputLimit, "The script's calls have returned more than 128 MiB. Have a command do the reading.")
	}
	if r.end != nil {
		if answer.Outcome != agent.CallDone && !r.failed() {
			fmt.Fprintf(&r.output, "A call of %s that nothing awaited has failed: %s\n", request.Name, agent.Clip(answer.Value, 500))
		}
		return nil
	}

	progress, err := r.script.Deliver(r.ctx, engine.Event{
		ID: answer.ID, Now: r.clock, Value: answer.Value, JSON: answer.JSON, Failed: answer.Outcome != agent.CallDone,
	})
	r.advance(progress)
	return err
}

// advance takes in what the script has done.
func (r *run) advance(progress engine.Progress) {
	r.output.WriteString(progress.Output)
	for _, request := range progress.Requests {
		r.ask(session.Nested(request))
	}
	for _, id := range progress.Cleared {
		if r.timers.remove(id) {
			r.forget(id)
		}
	}
	switch end := progress.End; {
	case end == nil:
	case end.Failure != nil:
		r.fail(end.Failure.Code, end.Failure.Message)
	case r.end == nil:
		r.end = &session.ScriptEnd{Value: end.Value}
	}
}

func (r *run) ask(n session.Nested) {
	r.asked++
	r.open[n.ID], r.openBytes = n, r.openBytes+len(n.Arguments)
	switch {
	case n.ID != r.asked:
		r.fail(engine.RuntimeUnavailable, "The script's engine has lost count of its requests.")
	case r.asked > r.host.CallsMax:
		r.fail(engine.CallLimit, fmt.Sprintf("The scripts of one turn may make %d calls, timers included (limits.script_calls).", r.host.Limits.ScriptCalls))
	case r.openBytes > openBytesMax:
		r.fail(engine.MemoryLimit, "The calls that the script has not awaited hold more than 32 MiB of arguments.")
	case n.Name == engine.SetTimeout:
		r.timers.add(n.ID, r.clock.Add(time.Duration(argumentsOf[engine.TimerArguments](n).MS)*time.Millisecond))
	default:
		r.queue = append(r.queue, n)
	}
}

// fail ends the script, unless it has failed already.
func (r *run) fail(code engine.Code, message string) {
	if !r.failed() {
		r.end = &session.ScriptEnd{Code: string(code), Error: message}
	}
}

func (r *run) failed() bool { return r.end != nil && r.end.Code != "" }
