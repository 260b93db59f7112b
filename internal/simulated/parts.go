// Package simulated names the parts of a gateway that only Holdfast's own tests replace.
package simulated

import (
	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent/outside"
	"github.com/holdfast-gateway/holdfast/codemode/engine"
)

// Parts take the place of a gateway's own. One that is nil replaces nothing.
type Parts struct {
	Scheduler actors.Scheduler // the actors' goroutines and clock
	Commands  task.Table       // where background commands are awaited
	Outside   outside.Program  // what runs the commands under `acp` in the config
	Engine    *engine.Engine   // what scripts run in; the gateway closes it
}
