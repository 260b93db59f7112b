package actors

import (
	"cmp"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// step is what a core decided. Its driver owes, in this order:
//
//  1. Commit, unless it is nil, and then Done with the outcome;
//  2. a hint to the receiver of each of Sent or, if that failed, a call to read its inbox;
//  3. Cancel, Facts and Effects.
type step[E, F any] struct {
	Commit *persistence.Commit

	Cancel     bool
	Facts      []F
	Effects    []E
	Generation generation // for the results of Effects

	answers []answer
	kept    []kept
}

type answer struct {
	to  func(error)
	err error
}

// kept is an offer that the commit adds to the actor's own inbox.
type kept struct {
	envelope int
	id       *persistence.ItemID
}

// Sent returns the items that the commit put in inboxes, less those that the
// core already holds.
func (s *step[E, F]) Sent() []persistence.Envelope {
	if s.Commit == nil {
		return nil
	}
	return s.Commit.Send[:len(s.Commit.Send)-len(s.kept)]
}

// Done answers the offers that the step took.
func (s *step[E, F]) Done(commitErr error) {
	for _, k := range s.kept {
		*k.id = s.Commit.Send[k.envelope].ID
	}
	for _, a := range s.answers {
		a.to(cmp.Or(commitErr, a.err))
	}
}
