package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	askedTool   = "pay" // the config wants an approval for every call
	poisonTool  = "explode"
	restartTool = "restart"
)

// tool is something that a job can wish for.
type tool struct {
	name   string
	replay agent.Replay
	// likelihood is that of a job wishing for it.
	likelihood float64
	// arguments writes a call of one of the gateway's own tools. The others are simulated.
	arguments func(*world, *call) string
}

func tools() []*tool {
	return []*tool{
		{name: "look", replay: agent.Safe, likelihood: 0.25},
		{name: "act", replay: agent.Unsafe, likelihood: 0.5},
		{name: askedTool, replay: agent.Unsafe, likelihood: 0.08},
		{name: "undo", replay: agent.Unsafe, likelihood: 0.15},
		{name: poisonTool, replay: agent.Safe, likelihood: 0.015},
		{name: "message", replay: agent.Transactional, likelihood: 0.15, arguments: (*world).messageArguments},
		{name: restartTool, replay: agent.Transactional, likelihood: 0.04, arguments: func(*world, *call) string { return "{}" }},
	}
}

// call is one that the model has made.
type call struct {
	*deed
	id, arguments string
	job           *job
	turn          *input
	say           *say // of the message tool
	ran           int
}

func (c *call) output() string { return "did " + c.id + "." }

func (w *world) newCall(turn *input, j *job, d *deed) agent.Call {
	c := &call{deed: d, id: "call-" + strconv.Itoa(len(w.calls)), job: j, turn: turn}
	// A call is the same call however it is spaced, so its spaces carry its number.
	c.arguments = fmt.Sprintf(`{"job":%q%*s}`, j.name, len(w.calls), "")
	if d.tool.arguments != nil {
		c.arguments = d.tool.arguments(w, c)
	}
	w.calls = append(w.calls, c)
	w.tell("the model makes %s: %s %s", c.id, d.tool.name, strings.Join(strings.Fields(c.arguments), " "))
	return agent.Call{ID: c.id, Name: d.tool.name, Arguments: c.arguments}
}

func (w *world) messageArguments(c *call) string {
	if to := pick(w.dice, w.places...); to.chat() && to.route.Thread == "" && to.route.Chat != "team" && w.chance(0.4) {
		c.say = w.newSay(c.turn, to)
		return fmt.Sprintf(`{"text":%q,"channel":%q,"chat":%q}`, c.say.text(), to.route.Channel, to.route.Chat)
	}
	c.say = w.newSay(c.turn, c.turn.session.place)
	return fmt.Sprintf(`{"text":%q,"final":%t}`, c.say.text(), w.chance(0.3))
}

func (w *world) call(id string) *call { return w.calls[leadingNumber(strings.TrimPrefix(id, "call-"))] }

func (w *world) callWith(arguments string) *call {
	return w.calls[slices.IndexFunc(w.calls, func(c *call) bool { return c.arguments == arguments })]
}

func (p *process) tools() (simulated []agent.Tool) {
	for _, t := range p.w.tools {
		if t.arguments == nil {
			spec := agent.ToolSpec{Name: t.name, Parameters: json.RawMessage(`{"type":"object"}`)}
			simulated = append(simulated, agent.Tool{ToolSpec: spec, Replay: t.replay, Needs: config.AccessWorkspace, Run: p.runTool})
		}
	}
	return simulated
}

func (p *process) runTool(ctx context.Context, scope agent.Scope, arguments json.RawMessage) (string, error) {
	id := "call-" + strconv.Itoa(strings.Count(string(arguments), " "))
	e := p.begin(ctx, "tool "+id)
	if e == nil {
		return "", cutShort(ctx)
	}

	w := p.w
	c := w.call(id)
	w.ran(c, scope)
	if c.tool.name == poisonTool {
		p.crash("by a poison turn")
		return "", cutShort(ctx)
	}
	if !p.work(e, w.weather.tool) {
		return "", cutShort(ctx)
	}
	w.mayPanic("a tool")
	if w.strikes(w.weather.tool) {
		return c.output(), errors.New("the simulated tool failed")
	}
	return c.output(), nil
}

// ran judges the side effect of a call.
func (w *world) ran(c *call, scope agent.Scope) {
	w.saw("tool: " + c.tool.name)
	w.must(scope.Session == c.turn.session.name, rightPlace, "%s runs for %s", c.id, scope.Session)
	c.ran++
	c.runs++

	switch {
	case c.tool.replay == agent.Safe && c.ran > 1:
		w.saw("safe call run again")
	case c.tool.replay == agent.Safe:
	case c.ran > 1:
		w.must(false, neverRepeated, "%s runs a second time", c.id)
	case c.runs > 1:
		w.authorize(c, "a repeat")
	case c.tool.name == askedTool:
		w.authorize(c, "the config asks")
	case c.turn.doubtful && scope.Access != config.AccessFull:
		w.authorize(c, "the turn is in doubt")
	}
}
