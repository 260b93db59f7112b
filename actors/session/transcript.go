package session

import (
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// append adds an entry to the transcript.
func (m *machine) append(tx *tx, entry agent.Entry) *agent.Entry {
	m.Last++
	m.Updated = tx.Now
	if m.Created.IsZero() {
		m.Created = tx.Now
	}
	entry.Seq = m.Last
	if entry.Time.IsZero() {
		entry.Time = tx.Now
	}
	entry.Time = entry.Time.In(m.settings().Zone)
	tx.Put(persistence.Record{Key: entryKey(m.name, entry.Seq), Value: actors.Encode(&entry), Expires: m.expiry(tx.Now)})
	tx.Announce(appended{&entry})
	return &entry
}

// appendInput adds a user's message as part of a turn, with any attachments unread.
func (m *machine) appendInput(tx *tx, turn string, input *Input) uint64 {
	var unread []agent.Part
	for _, attachment := range input.Attachments {
		unread = append(unread, agent.Part{Text: "(A " + string(attachment.Kind) + " came with this, and was not read.)"})
	}
	return m.appendMessage(tx, turn, input, unread)
}

// appendMessage adds a user's message, and what its attachments hold.
func (m *machine) appendMessage(tx *tx, turn string, input *Input, attached []agent.Part) uint64 {
	entry := agent.Entry{
		Speaker: agent.User, Turn: turn, Time: input.Time, Sender: input.Origin.Name,
		Parts: append(slices.Clip(input.Parts), attached...), Attachments: input.Attachments,
	}
	m.entitle(input)
	if input.Turn != turn {
		entry.Input = input.Turn
	}
	if input.Origin.Role != config.RoleOwner {
		m.Least = lesser(input.Origin.Role, m.Least)
	}
	return m.append(tx, entry).Seq
}

// appendEnd adds the entry that ends a turn, and the results that API callers look up.
func (m *machine) appendEnd(tx *tx, origin Origin, entry agent.Entry) {
	ending := m.append(tx, entry)
	if origin.Route != nil {
		return
	}
	putResult(&tx.Writes, m.name, resultOf(ending.Turn, ending))
	for _, input := range ending.End.Joined {
		putResult(&tx.Writes, m.name, resultOf(input, ending))
	}
}

func putResult(w *actors.Writes, name Name, result Result) {
	record := persistence.Record{Key: resultKey(name, result.Turn), Value: actors.Encode(result)}
	if result.Status != agent.TurnPending {
		record.Expires = w.RecordExpiry(resultFor)
	}
	w.Put(record)
}

func notice(turn, text string, end agent.End) agent.Entry {
	return agent.Entry{Speaker: agent.Notice, Turn: turn, Parts: agent.Text(text), End: &end}
}

// skip ends an input that will never run. Its text stays in the transcript, out
// of the model's sight.
func (m *machine) skip(tx *tx, input *Input, status agent.TurnStatus, text string) {
	if input.Errand != nil {
		input.Errand.Task.End(&tx.Writes, task.Ended{State: stateOf(status), Text: text, Wedged: m.Tombstone != nil, StepsLeft: input.Errand.Steps})
		return
	}
	m.appendInput(tx, input.Turn, input)
	tx.Announce(ended{turn: input.Turn, status: status})
	m.appendEnd(tx, input.Origin, notice(input.Turn, text, agent.End{Status: status, Withdrawn: true}))
}

// skipWaiting ends every input that waits, and returns how many there were.
func (m *machine) skipWaiting(tx *tx, status agent.TurnStatus, text string) int {
	count := tx.Waiting()
	for range count {
		m.skip(tx, tx.Next().Input, status, text)
	}
	return count
}

// note tells the model something. It is read after the results of any open calls.
func (m *machine) note(tx *tx, turn, text string) {
	m.append(tx, agent.Entry{Speaker: agent.Note, Turn: turn, Parts: agent.Text(text)})
}

// say sends text to the chat that an input came from, if it came from one, and
// returns the delivery's id.
func (m *machine) say(tx *tx, origin Origin, class delivery.Class, text string, buttons ...delivery.Button) string {
	if origin.Route == nil {
		return ""
	}
	return m.service.Deliveries.Queue(&tx.Writes, *origin.Route, class, text, buttons...)
}

// tell gives the turn's user news that does not end the turn, in the chat and the transcript.
func (m *machine) tell(tx *tx, class delivery.Class, text string) string {
	m.append(tx, agent.Entry{Speaker: agent.Notice, Turn: m.Turn.ID, Parts: agent.Text(text)})
	return m.say(tx, m.Turn.Origin, class, text)
}
