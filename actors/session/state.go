package session

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// state is a session's snapshot. The transcript is apart from it, a record for each entry.
type state struct {
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
	// Title is the first words of its first message.
	Title string `json:"title,omitempty"`

	// Resets counts the times that it has started afresh.
	Resets int `json:"resets,omitempty"`
	// The model reads the entries after Base, up to and including Last.
	Base uint64 `json:"base,omitempty"`
	Last uint64 `json:"last,omitempty"`
	// The entries up to Gone have been removed.
	Gone uint64 `json:"gone,omitempty"`

	Turns int         `json:"turns,omitempty"`
	Usage agent.Usage `json:"usage,omitzero"`

	// Model is the one that /model has chosen, if any.
	Model string `json:"model,omitempty"`
	// Context is the tokens of the last request and its answer, as the provider counted them.
	Context    int         `json:"context,omitempty"`
	Compaction *compaction `json:"compaction,omitempty"`
	// Warned holds the ids of the caps that its owner has been told are near.
	Warned []string `json:"warned,omitempty"`

	Turn      *turn      `json:"turn,omitempty"`
	Tombstone *tombstone `json:"tombstone,omitempty"`
	// Unfinished is set from a turn that ended without an answer until the next begins.
	Unfinished *unfinished `json:"unfinished,omitempty"`

	// Doubts are left by a request that was handed back, and bind each turn until a person's is answered.
	Doubts agent.Doubts `json:"doubts,omitempty"`

	// Least is the lowest role that has ever written here, if that is not an owner's.
	Least config.Role `json:"least,omitempty"`
	// Confidant is the owner whose own chat it was, when that was last written in.
	Confidant string `json:"confidant,omitempty"`
	// Grants are the calls that an owner has approved for good.
	Grants []grant `json:"grants,omitempty"`
	// Decided is the last few approvals, for whoever presses a button twice.
	Decided []decided `json:"decided,omitempty"`

	// Relayed is the last approvals that its subagents and jobs have asked its user for.
	Relayed []relay `json:"relayed,omitempty"`

	// Children are the tasks that it has started, until the model has heard their ends.
	Children []child `json:"children,omitempty"`
	// Trees start the names of the subagents that it has spawned since its last reset.
	Trees []string `json:"trees,omitempty"`
	// Scripts are set aside until the model calls wait.
	Scripts []script `json:"scripts,omitempty"`
	// Saved holds the size of each result that scripts have saved, by sender and key.
	Saved map[string]int `json:"saved,omitempty"`
	// Pool is the model calls left to the current request, and to all that it delegates.
	Pool int `json:"pool,omitempty"`
	// Setbacks counts the times that children of the current request were interrupted.
	Setbacks int `json:"setbacks,omitempty"`
	// Delegate is set on a session that was made to run tasks.
	Delegate *Delegate `json:"delegate,omitempty"`

	// Purge is set from a deletion or an expiry until its entries have gone.
	Purge *purge `json:"purge,omitempty"`
	// Instructions is the digest of the caller's system prompt that is in force.
	Instructions string `json:"instructions,omitempty"`
	// Undelivered says that a reply is held, and the chat has not heard so yet.
	Undelivered bool `json:"undelivered,omitempty"`
}

// turn is the work on one input, and on those that join it.
type turn struct {
	ID      string        `json:"id"`
	Origin  Origin        `json:"origin"`
	Options agent.Options `json:"options,omitzero"`

	// Errand is set if another actor gets the turn's result, and no chat does.
	Errand *Errand `json:"errand,omitempty"`
	// Outside is set if an outside agent does the errand.
	Outside *outsideRun `json:"outside,omitempty"`
	// Woken says that children began it, and no person. It may end in silence.
	Woken bool `json:"woken,omitempty"`
	// Compacts says that it is only a compaction.
	Compacts bool `json:"compacts,omitempty"`
	// Earlier is what /retry could take up before it was woken, and can again afterwards.
	Earlier *unfinished `json:"earlier,omitempty"`

	// Arriving is the input that began it, until its attachments are read.
	Arriving *Input `json:"arriving,omitempty"`
	// Input is the number of the entry that began it, if a person wrote that. Screened says that the
	// hooks have seen that entry in this attempt.
	Input    uint64 `json:"input,omitempty"`
	Screened bool   `json:"screened,omitempty"`
	// Blind is a fallback that has refused the conversation's images.
	Blind string `json:"blind,omitempty"`
	// Briefed says that the workspace has had its say on the newest input.
	Briefed bool `json:"briefed,omitempty"`
	// Open says that nothing waited when it began, so later inputs may steer it.
	Open   bool     `json:"open,omitempty"`
	Joined []string `json:"joined,omitempty"`
	// Untried are the inputs that have joined since the model last answered.
	Untried []Input `json:"untried,omitempty"`
	Alone   bool    `json:"alone,omitempty"`

	InFlight flight `json:"in_flight,omitempty"`
	// Boot and Launched say when it last started something.
	Boot     int       `json:"boot,omitempty"`
	Launched time.Time `json:"launched,omitzero"`
	// Calls are those of the last response that have no result yet, in order.
	Calls []agent.Call `json:"calls,omitempty"`
	// Room is how many bytes their results may still hold together.
	Room int `json:"room,omitempty"`
	// Script is what the first of Calls runs. If Nested is not zero, the call of that number
	// which the script has made is in front of it, to be judged and approved as any other.
	Script      *script `json:"script,omitempty"`
	Nested      int     `json:"nested,omitempty"`
	ScriptCalls int     `json:"script_calls,omitempty"` // by all its scripts
	// RestartSafe says that a restart came during a script that was to call only safe tools.
	RestartSafe bool `json:"restart_safe,omitempty"`
	// Approval is asked for the first of Calls.
	Approval *approval `json:"approval,omitempty"`
	// Note waits for the turn's next model request, and ends with the turn.
	Note string `json:"note,omitempty"`

	Steps     int           `json:"steps,omitempty"`     // model requests started
	Cuts      int           `json:"cuts,omitempty"`      // responses in a row that ended early
	Overflows int           `json:"overflows,omitempty"` // requests in a row that a provider found too long
	Spent     time.Duration `json:"spent,omitempty"`     // time with something in flight
	Usage     agent.Usage   `json:"usage,omitzero"`

	Sent int  `json:"sent,omitempty"` // calls of the message tool
	Said bool `json:"said,omitempty"` // one of them was to its own user

	// Yield is set from a call of sessions_yield until the turn acts on it.
	Yield *yield `json:"yield,omitempty"`
	// While it is parked on its children or a timer, these say how far its wait is counted, and when that ends at the latest.
	Parked   time.Time `json:"parked,omitzero"`
	Patience time.Time `json:"patience,omitzero"`
	// Interim is its answer so far, which stands unless it gives another.
	Interim string `json:"interim,omitempty"`
	// Acted says that it has started a call that is not safe.
	Acted bool `json:"acted,omitempty"`
	// Restored says that it may have gone on after the backup that the state came from.
	Restored bool `json:"restored,omitempty"`

	// Sentinel is set from a call of the restart tool until the next boot.
	Sentinel *sentinel `json:"sentinel,omitempty"`
	// Restarted says that it has had its one restart.
	Restarted bool `json:"restarted,omitempty"`

	budget
	looseEnds
	// Case is its record in the newest boot that found it cut short.
	Case *guardian.Case `json:"case,omitempty"`
}

// budget is a turn's account of its interruptions.
type budget struct {
	Resumes  int `json:"resumes,omitempty"`
	Attempts int `json:"attempts,omitempty"` // the resumes that were charged
	// Aborted says that a drain cut short what is in flight, and Refunds counts
	// the resumes that were free for that reason.
	Aborted bool `json:"aborted,omitempty"`
	Refunds int  `json:"refunds,omitempty"`
	// Owed says that an attempt was refunded since nothing was dispatched. The next
	// dispatch pays for it.
	Owed bool `json:"owed,omitempty"`
	// Deaths are the boots that ended while it had something in flight.
	Deaths []int `json:"deaths,omitempty"`
}

// unfinished is what /retry and /recover take over from a turn.
type unfinished struct {
	// Origin is zero for an errand, which only its owner can take up.
	Origin      Origin        `json:"origin,omitzero"`
	Options     agent.Options `json:"options,omitzero"`
	Input       uint64        `json:"input,omitempty"`
	Doubts      agent.Doubts  `json:"doubts,omitempty"`
	RestartSafe bool          `json:"restart_safe,omitempty"`
	// Unread is the input, if its attachments could not be read.
	Unread *Input `json:"unread,omitempty"`
	// Case is the turn's, if a restart interrupted it.
	Case *guardian.Case `json:"case,omitempty"`
}

// flight is what a turn has started and not yet heard back from.
type flight string

const (
	// between is a turn with nothing in flight. It goes on, uncharged, with a slot.
	between flight = ""
	// asking is a model request, for an answer or a summary. After a crash it is made again.
	asking flight = "model"
	// fetching is the attachments of Arriving. After a crash they are read again.
	fetching flight = "attachment"
	// calling is the first of Calls. After a crash it runs again only if it is safe.
	calling flight = "tool"
	// screening is the before_agent_reply hooks. After a crash they run again, and
	// what they did is in doubt.
	screening flight = "hook"
	// outsourcing is the process of an outside agent. After a crash it is never started again.
	outsourcing flight = "acp"
)

// tombstone marks a session whose turn has spent its attempts.
type tombstone struct {
	Time     time.Time `json:"time"`
	Reason   string    `json:"reason"`
	Reminded time.Time `json:"reminded,omitzero"`
}

// resultFor is how long the result of an API turn can be looked up by its id, and
// how long sessions that no person talks to are kept.
const resultFor = 7 * 24 * time.Hour

// Result is where a turn stands and, once it has ended, how.
type Result struct {
	Turn string `json:"turn"`
	agent.End
	Text  string    `json:"text,omitempty"` // the answer, or the notice that says why there is none
	Seq   uint64    `json:"seq,omitempty"`  // of the entry that ended it
	Ended time.Time `json:"ended,omitzero"`
}

// resultOf returns how an input ended, from the entry that ends the turn which it began or joined.
func resultOf(input string, entry *agent.Entry) Result {
	return Result{Turn: input, End: *entry.End, Text: entry.Text(), Seq: entry.Seq, Ended: entry.Time}
}

func entriesKey(name Name) persistence.Key { return persistence.NewKey("entry", string(name)) }

func entryKey(name Name, seq uint64) persistence.Key {
	return persistence.NewKey("entry", string(name), persistence.Number(seq))
}

func resultKey(name Name, turn string) persistence.Key {
	return persistence.NewKey("turn", string(name), turn)
}
