package matrix

import (
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/channels"
)

const (
	// roomPatience is how long the token is held back for a room that the homeserver fails to tell of.
	roomPatience = 10 * time.Minute
	lossShownFor = 24 * time.Hour
)

// loss is the last time that messages may have been passed over. It is in the
// cursor, so it is committed with the token that passes them.
type loss struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
}

func (l loss) shows() bool { return time.Since(l.At) < lossShownFor }

// health is that of an account that is receiving.
func (l loss) health() channels.Health {
	if !l.shows() {
		return channels.Health{State: channels.Up}
	}
	return channels.Health{State: channels.Up, Detail: "messages from before " + l.At.UTC().Format(time.RFC3339) +
		" may have gone unanswered, as " + l.What + "; have them written again, and check the logs"}
}

// lose notes that a room's messages may go unanswered for lack of something.
func (r *round) lose(id, lacking string) {
	r.next.Lost = loss{At: time.Now(), What: "the homeserver did not tell of the room " + id + " " + lacking}
}

// skip notes an event that cannot be parsed. Anyone can send one, so it hides no other loss.
func (r *round) skip(id string) {
	if !r.next.Lost.shows() {
		r.next.Lost = loss{At: time.Now(), What: "an event in the room " + id + " could not be parsed"}
	}
}

// unlessHopeless returns a failure to learn something of a room if that is worth
// another round. Otherwise the round goes on without.
func (r *round) unlessHopeless(id, lacking string, failed *failure) *failure {
	if failed == nil || failed.ofAccount() {
		return failed
	}
	if !failed.lasting() {
		if r.failing[id].IsZero() {
			r.failing[id] = time.Now()
		}
		if time.Since(r.failing[id]) < r.roomPatience {
			return failed
		}
		r.lose(id, lacking)
	}
	r.log.WithFields(logrus.Fields{"room": id, "reason": failed.Reason}).Warn("the homeserver does not tell of a room " + lacking)
	return nil
}
