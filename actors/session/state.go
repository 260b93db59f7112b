package session

import (
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// state is a session's snapshot. The transcript is apart from it, a record for each entry.
type state struct {
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`

	// Revision rises each time the session starts afresh or is recovered.
	Revision int `json:"revision,omitempty"`
	// The model reads the entries after Base, up to and including Last.
	Base uint64 `json:"base,omitempty"`
	Last uint64 `json:"last,omitempty"`

	Turns int         `json:"turns,omitempty"`
	Usage agent.Usage `json:"usage,omitzero"`

	Turn      *turn      `json:"turn,omitempty"`
	Tombstone *tombstone `json:"tombstone,omitempty"`

	// Notes wait for the next model request, since nothing may come between a
	// call and its result.
	Notes []string `json:"notes,omitempty"`
	// Instructions is the digest of the caller's system prompt that is in force.
	Instructions string `json:"instructions,omitempty"`
	// Undelivered says that a reply is held, and the chat has not heard so yet.
	Undelivered bool `json:"undelivered,omitempty"`
}

// turn is the work on one input.
type turn struct {
	ID      string        `json:"id"`
	Origin  Origin        `json:"origin"`
	Options agent.Options `json:"options,omitzero"`

	InFlight flight `json:"in_flight,omitempty"`
	// Calls are those of the last response that have no result yet, in order.
	Calls []agent.Call `json:"calls,omitempty"`
	// Note waits for the turn's next model request, and ends with the turn.
	Note string `json:"note,omitempty"`

	Steps int           `json:"steps,omitempty"` // model requests started
	Cuts  int           `json:"cuts,omitempty"`  // responses in a row that ended early
	Spent time.Duration `json:"spent,omitempty"` // time with something in flight
	Usage agent.Usage   `json:"usage,omitzero"`

	// Attempts counts the times that the turn has been resumed.
	Attempts int `json:"attempts,omitempty"`
	// Aborted says that a drain cut short what is in flight.
	Aborted bool `json:"aborted,omitempty"`
	// Doubts are the unsafe calls whose outcome is unknown.
	Doubts []doubt `json:"doubts,omitempty"`
}

// flight is what a turn has started and not yet heard back from.
type flight string

const (
	// between is a turn with nothing in flight. It goes on, uncharged, with a slot.
	between flight = ""
	// asking is a model request. After a crash it is made again.
	asking flight = "model"
	// calling is the first of Calls. After a crash it runs again only if it is safe.
	calling flight = "tool"
)

// tombstone marks a session whose turn has spent its attempts.
type tombstone struct {
	Time     time.Time `json:"time"`
	Reason   string    `json:"reason"`
	Doubts   []doubt   `json:"doubts,omitempty"`
	Reminded time.Time `json:"reminded,omitzero"`
}

// resultFor is how long the result of an API turn can be looked up by its id.
const resultFor = 7 * 24 * time.Hour

// Result is where a turn stands and, once it has ended, how.
type Result struct {
	Turn string `json:"turn"`
	agent.End
	Text string `json:"text,omitempty"` // the answer, or the notice that says why there is none
	Seq  uint64 `json:"seq,omitempty"`  // of the entry that ended it
}

func resultOf(entry *agent.Entry) Result {
	return Result{Turn: entry.Turn, End: *entry.End, Text: entry.Text(), Seq: entry.Seq}
}

func entriesKey(name Name) persistence.Key { return persistence.NewKey("entry", string(name)) }

func entryKey(name Name, seq uint64) persistence.Key {
	return persistence.NewKey("entry", string(name), persistence.Number(seq))
}

func resultKey(name Name, turn string) persistence.Key {
	return persistence.NewKey("turn", string(name), turn)
}
