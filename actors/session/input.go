package session

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// Input is a message for a session: the start of a turn, or a command.
type Input struct {
	Turn   string       `json:"turn"` // a fresh id
	Time   time.Time    `json:"time"` // when it was written
	Origin Origin       `json:"origin"`
	Parts  []agent.Part `json:"parts,omitempty"`
	// Attachments have not been read yet.
	Attachments []agent.Attachment `json:"attachments,omitempty"`
	// Album is the same for inputs whose attachments were sent together.
	Album string `json:"album,omitempty"`
	// Command, if set, is carried out at once instead of waiting for its turn.
	Command Command `json:"command,omitempty"`

	// Alone says that it neither joins a turn nor is joined.
	Alone bool `json:"alone,omitempty"`
	// Errand is set if the input is a task from another actor. Turn is then the task's id.
	Errand *Errand `json:"errand,omitempty"`

	// What only an API caller brings.
	Instructions string        `json:"instructions,omitempty"`
	Earlier      []agent.Entry `json:"earlier,omitempty"`
	Options      agent.Options `json:"options,omitzero"`
}

// StartsWork reports whether the input may begin a turn. Other commands steer work
// that was admitted before.
func (in *Input) StartsWork() bool {
	switch in.Command {
	case CommandNew, CommandReset:
		return !in.empty()
	case "", CommandRetry, CommandRecover, CommandCompact:
		return true
	}
	return false
}

func (in *Input) empty() bool { return len(in.Parts)+len(in.Attachments) == 0 }

// Bytes returns the size of its text.
func (in *Input) Bytes() int {
	size := len(in.Instructions) + len(in.Options.ResponseFormat)
	for _, stop := range in.Options.Stop {
		size += len(stop)
	}
	for _, part := range in.Parts {
		size += part.Bytes()
	}
	for _, earlier := range in.Earlier {
		for _, part := range earlier.Parts {
			size += part.Bytes()
		}
	}
	return size
}

// KeySender starts the [Origin.Sender] of whoever holds an API key that is no admin's. The key's name follows.
const KeySender = ChannelAPI + ":key:"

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
	// Confidant is the owner whose own chat Route is, if the operator is the sender.
	Confidant string `json:"confidant,omitempty"`
	// Unattended marks a caller that reads only the answer. It cannot be asked for
	// an approval, and each of its inputs gets a turn of its own.
	Unattended bool `json:"unattended,omitempty"`
	// TakesFiles marks an API caller that fetches the files which the transcript names.
	TakesFiles bool `json:"takes_files,omitempty"`
	// NoResume marks a caller that decides for itself after a crash, so its turn is then ended.
	NoResume bool `json:"no_resume,omitempty"`
}

func sameRoute(a, b *delivery.Route) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Channel == b.Channel && a.StableChat() == b.StableChat() && a.Thread == b.Thread
}

// sameAsker reports whether two origins have one sender and one way back.
func (o Origin) sameAsker(other Origin) bool {
	return o.Sender == other.Sender && sameRoute(o.Route, other.Route)
}

// same reports whether they also have one authority.
func (o Origin) same(other Origin) bool {
	return o.sameAsker(other) && o.Role == other.Role && o.Unattended == other.Unattended && o.NoResume == other.NoResume
}

// message is what a session receives: one of its fields.
type message struct {
	Input *Input `json:"input,omitempty"`
	Post  *Post  `json:"post,omitempty"`
	Relay *relay `json:"relay,omitempty"`
	delivery.Report
	task.Signal

	// caller is set while an API caller waits to hear that Input was admitted.
	caller  *caller
	step    *scriptStep
	outside *outsideStep
	expiry  *expiry
	delete  bool
}

// Send puts an input in a session's inbox, as part of another actor's step.
func Send(w *actors.Writes, to Name, input Input) {
	w.Send(KindName, string(to), actors.Encode(message{Input: &input}))
}

// Post is what a scheduled job has said in a session's chat.
type Post struct {
	Job  string `json:"job"`
	Text string `json:"text"`
}

// Publish adds a post to a session's transcript, as part of another actor's step.
// It starts no turn.
func Publish(w *actors.Writes, to Name, post Post) {
	w.Send(KindName, string(to), actors.Encode(message{Post: &post}))
}
