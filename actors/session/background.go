package session

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
)

// taskDesk is the [agent.Tasks] of one call. The call's goroutine writes it, and the
// session reads it once the call has returned.
type taskDesk struct {
	id string
	// The calls of one script share placed, so that together they keep to what is free.
	placed      *atomic.Int32
	free, limit int

	started   []agent.Background
	collected []string
}

// taskDesk returns one for the turn's next call, or nil if nobody could be told later
// how a command ended.
func (m *machine) taskDesk(tx *tx) *taskDesk {
	t := m.Turn
	if t.Origin.Unattended || (t.Errand != nil && t.Errand.Command != "") {
		return nil
	}
	limit := m.settings().Config.Limits.BackgroundCommands
	id := m.service.runtime.Pin(tx.NewID(), actors.ShardNamed(string(m.name))) // Its watcher must run where its process does.
	desk := &taskDesk{id: id, placed: new(atomic.Int32), free: limit - m.countRunning(task.Command), limit: limit}
	if m.run != nil {
		desk.placed, desk.free = &m.run.placed, desk.free+m.run.adopted
	}
	return desk
}

func (d *taskDesk) NewID() (string, error) {
	if int(d.placed.Add(1)) > d.free {
		d.placed.Add(-1)
		return "", fmt.Errorf("%d commands are in the background, which is the limit (limits.background_commands); kill one first", d.limit)
	}
	return d.id, nil
}

func (d *taskDesk) Started(command agent.Background) { d.started = append(d.started, command) }
func (d *taskDesk) Collected(id string)              { d.collected = append(d.collected, id) }

// adoptCommands commits what the first open call has said, with its result.
func (m *machine) adoptCommands(tx *tx, desk *taskDesk) {
	if desk == nil {
		return
	}
	for _, command := range desk.started {
		c := m.addChild(task.Adopt(&tx.Writes, command))
		c.Lasting, c.Call = command.Asked, agent.Doubts{agent.DoubtOf(m.Turn.Calls[0])}
		tx.Announce(kept(command))
	}
	m.Children = slices.DeleteFunc(m.Children, func(c child) bool { return slices.Contains(desk.collected, c.ID) })
}
