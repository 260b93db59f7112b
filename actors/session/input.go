package session

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// Input is a message for a session: the start of a turn, or a command.
type Input struct {
	Turn   string       `json:"turn"` // a fresh id
	Time   time.Time    `json:"time"` // when it was written
	Origin Origin       `json:"origin"`
	Parts  []agent.Part `json:"parts,omitempty"`
	// Command, if set, is carried out at once instead of waiting for its turn.
	Command Command `json:"command,omitempty"`

	// What only an API caller brings.
	Instructions string        `json:"instructions,omitempty"`
	Earlier      []agent.Entry `json:"earlier,omitempty"`
	Options      agent.Options `json:"options,omitzero"`
}

// Origin is who asked, with what authority, and where the answer goes. It is
// fixed at admission and travels with the turn.
type Origin struct {
	// Sender is unique within the tenant, such as "telegram:42".
	Sender string `json:"sender"`
	// Name is how the model sees the sender. Without one it sees the bare message.
	Name string      `json:"name,omitempty"`
	Role config.Role `json:"role"`
	// Route is nil for an API caller, whose answer stays in the session.
	Route *delivery.Route `json:"route,omitempty"`
	Group bool            `json:"group,omitempty"`
	// Unattended marks a caller that reads only the answer. It cannot be asked for
	// an approval, and each of its inputs gets a turn of its own.
	Unattended bool `json:"unattended,omitempty"`
}

// same reports whether two inputs have one sender, one authority and one way back.
func (o Origin) same(other Origin) bool {
	if (o.Route == nil) != (other.Route == nil) || (o.Route != nil && *o.Route != *other.Route) {
		return false
	}
	return o.Sender == other.Sender && o.Role == other.Role && o.Unattended == other.Unattended
}

// message is what a session receives: one of its fields.
type message struct {
	Input *Input `json:"input,omitempty"`
	delivery.Report

	// caller is set while an API caller waits to hear that Input was admitted.
	caller *caller
}

// Send puts an input in a session's inbox, as part of another actor's step.
func Send(w *actors.Writes, to Name, input Input) {
	w.Send(KindName, string(to), actors.Encode(message{Input: &input}))
}
