package sim

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// chore is a task: its newest entry in the ledger, and what has become of its result.
type chore struct {
	task.Task
	call *call // that started it; nil for a scheduled run
	job  *job  // what it is to do
	// exec is the one call of a scheduled command.
	exec *call

	doubtful  bool        // the turn that asked for it was, by then
	handed    *item       // in its runner's inbox
	result    *task.Ended // once that is in its owner's inbox
	told      bool        // its owner has acted on the result
	cancelled bool        // its owner has told it to stop
	dismissed bool        // its owner has no more use for the result
}

// tasksWritten judges the entries that a commit writes in the ledger, and returns their tasks.
func (w *world) tasksWritten(c *persistence.Commit) (written []*chore) {
	for _, record := range c.Put {
		if !isA(record.Key, "task") {
			continue
		}
		entry := decode[task.Task](w, record.Value)
		w.note("task: "+string(entry.Type)+" "+string(entry.State), entry.ID+", "+entry.Label)
		t := w.chores[entry.ID]
		if t == nil {
			t = w.opened(c, entry)
		}
		w.must(t.State.Open(), taskEndsOnce, "%s was %s, and is now %s", t.ID, t.State, entry.State)
		w.must(entry.State != task.Lost, taskEndsOnce, "%s is lost, though no record was damaged", t.ID)
		t.Task, written = entry, append(written, t)
	}
	return written
}

// opened ties a new task to the call or the schedule that it comes from.
func (w *world) opened(c *persistence.Commit, entry task.Task) *chore {
	t := &chore{Task: entry}
	w.chores[t.ID] = t
	w.must(t.Owner == actorOf(c.Actor), rightPlace, "%s opens %s for %v", label(c.Actor), t.ID, t.Owner)
	if t.Type == task.Cron {
		w.runOpened(t)
	} else {
		t.call = w.call(t.Label[strings.Index(t.Label, "call-"):])
		w.must(t.call.chore == nil, spawnedWithItsCall, "%s starts a second task", t.call.id)
		w.must(t.call.turn.session.name == t.Owner.Name, rightPlace, "%s of %s starts a task for %v", t.call.id, t.call.turn.session.name, t.Owner)
		t.call.chore, t.job, t.doubtful = t, t.call.hands, t.call.turn.doubtful
		t.call.turn.session.owned = append(t.call.turn.session.owned, t)
	}
	if t.Runner.Kind == session.KindName {
		w.conversation(t.Runner.Name).place = t.job.place
	}
	return t
}

func actorOf(a persistence.Address) task.Actor { return task.Actor{Kind: a.Kind, Name: a.Name} }

// checkWhole judges a task once all of the commit that wrote it has been seen.
func (w *world) checkWhole(t *chore) {
	w.must(t.handed != nil, spawnedWithItsCall, "%s is opened, and the commit sends its runner nothing", t.ID)
	w.must(t.call == nil || t.call.done, spawnedWithItsCall, "%s is opened, and the commit has no result for its call", t.ID)
	w.must(t.State.Open() || t.result != nil, resultArrivesOnce, "%s ends, and the commit sends its owner nothing", t.ID)
	if turn := w.inputs[t.ID]; turn != nil {
		w.must((turn.end == nil) == t.State.Open(), taskEndsOnce, "%s is %s, and its turn does not agree", t.ID, t.State)
	}
}

// handOver judges a task on its way to its runner.
func (w *world) handOver(id string, to task.Actor, sent *item) *chore {
	t := w.chores[id]
	w.must(t.handed == nil, handedOverOnce, "%s is handed out a second time", id)
	w.must(t.Runner == to, rightPlace, "%s is for %v, and is sent to %v", id, t.Runner, to)
	t.handed = sent
	return t
}

// signalled judges a result or a cancellation, and reports whether the item is one.
func (w *world) signalled(c *persistence.Commit, envelope persistence.Envelope, signal task.Signal, sent *item) bool {
	to := actorOf(c.Receiver(envelope))
	switch {
	case signal.Ended != nil:
		t := w.chores[signal.Ended.ID]
		w.must(t.result == nil, resultArrivesOnce, "the result of %s is sent a second time", t.ID)
		w.must(t.State == signal.Ended.State && !t.State.Open(), taskEndsOnce, "%s is %s, and its result says %s", t.ID, t.State, signal.Ended.State)
		w.must(t.Owner == to, rightPlace, "the result of %s is for %v, and is sent to %v", t.ID, t.Owner, to)
		t.result = signal.Ended
	case signal.Cancel != "":
		t := w.chores[signal.Cancel]
		w.must(t.Runner == to, rightPlace, "%s runs in %v, and is cancelled in %v", t.ID, t.Runner, to)
		if t.Owner == actorOf(c.Actor) {
			t.cancelled, t.dismissed = true, t.Type != task.Cron
		}
		sent.consumed = func() { w.cancelHeard(t, c.Receiver(envelope)) }
	default:
		return false
	}
	return true
}

// cancelHeard judges a runner that has taken the order to stop. Like any item, the order
// can overtake a task whose wake-up was lost.
func (w *world) cancelHeard(t *chore, runner persistence.Address) {
	if !t.handed.hinted && slices.Contains(w.inboxes[runner], t.handed) {
		w.note("a cancellation overtakes its task", t.ID)
		return
	}
	if t.Type == task.Command {
		t.call.background.doomed = true
		return
	}
	w.must(!t.State.Open(), stopReachesTheTree, "%s outlives its cancellation", t.ID)
}

// dismiss judges a session that must let go of some of its tasks.
func (w *world) dismiss(s *conversation, why string, matches func(*chore) bool) {
	for _, t := range s.owned {
		if t.told || !matches(t) {
			continue
		}
		if t.State.Open() {
			w.note("task stopped by "+why, t.ID)
			w.must(t.cancelled, stopReachesTheTree, "%s is not told of %s", t.ID, why)
		}
		t.dismissed = true
	}
}

func everyChore(*chore) bool { return true }

func (w *world) auditTasks() {
	for _, t := range inKeyOrder(w.chores) {
		w.must(!t.State.Open(), taskEndsOnce, "%s is still %s", t.ID, t.State)
		waits := t.Owner.Kind == session.KindName && w.conversation(t.Owner.Name).tombstoned
		w.must(t.told || t.dismissed || waits, resultArrivesOnce, "%v never hears that %s is %s", t.Owner, t.ID, t.State)
	}
}

// cancelAsOperator cancels one of the tasks that are open.
func (w *world) cancelAsOperator() {
	if open := slices.DeleteFunc(inKeyOrder(w.chores), func(t *chore) bool { return !t.State.Open() }); len(open) > 0 {
		w.operate(http.MethodPost, api.Prefix+"/tasks/"+pick(w.dice, open...).ID+"/cancel", func() { w.saw("task cancelled by the operator") })
	}
}

func inKeyOrder[V any](table map[string]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		values = append(values, table[key])
	}
	return values
}
