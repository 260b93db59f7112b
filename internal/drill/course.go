package drill

import (
	"encoding/json"
	"strings"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// notePrefix begins what the gateway itself says to the model.
const notePrefix = "[Holdfast]"

// phase is where a task stands, for the model that hands it out.
type phase int

const (
	due phase = iota
	underWay
	interrupted
	finished
	abandoned // after an interruption, by a rule of the gateway's or a person's word
	broken    // it ended in a way that no kill explains
)

// course is what a parent's transcript says of one task.
type course struct {
	phase   phase
	why     string // it is broken
	session string // of its subagent

	runs    int // that the gateway accepted
	ends    int // that it told of
	results int
	paid    bool
}

// follow reads a task's course from its parent's transcript.
func (t *task) follow(messages []holdfasttest.ModelMessage) (c course) {
	mark := t.mark()
	for _, message := range messages {
		switch {
		case strings.HasSuffix(message.CallID, mark):
			c.called(message.Text)
		case message.Role == "tool" && strings.Contains(message.Text, "nothing to wait for"):
			if c.phase == underWay && !t.job.means.scheduled() {
				c.phase, c.why = broken, "it is not running, and its parent was never told of its end"
			}
		case strings.HasPrefix(message.Text, notePrefix):
			for line := range strings.Lines(message.Text) {
				if strings.Contains(line, mark) {
					c.told(t, strings.TrimSpace(line))
				}
			}
		}
	}
	return c
}

// called takes the result of a call that hands the task out.
func (c *course) called(result string) {
	var accepted struct{ ChildSessionKey string }
	switch {
	case json.Unmarshal([]byte(result), &accepted) == nil, strings.HasPrefix(result, "Added."), strings.Contains(result, "started in the background"):
		c.phase, c.session = underWay, accepted.ChildSessionKey
		c.runs++
	case strings.HasPrefix(result, resultNotStarted), strings.HasSuffix(result, "It changes nothing."):
	case strings.HasPrefix(result, resultUnknown):
		c.phase = interrupted
	case strings.Contains(result, "interrupted too often"), c.phase == interrupted && strings.HasPrefix(result, resultNotRun):
		c.phase = abandoned
	default:
		c.phase, c.why = broken, "it was refused: "+headline(result)
	}
}

// told takes a line of a note that names the task.
func (c *course) told(t *task, line string) {
	switch {
	case strings.Contains(line, t.result()):
		c.phase, c.paid = finished, strings.Contains(line, resultPaid)
		c.results++
	case strings.HasPrefix(line, "- "):
		if c.phase = interrupted; strings.Contains(line, "wedged") {
			c.phase = abandoned
		}
		c.ends++
	case strings.Contains(line, " has ended: "):
		c.phase, c.why = broken, "it ended with no result: "+line // Unless one follows.
		c.ends++
	}
}
