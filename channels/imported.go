package channels

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
)

// AddPaired returns a channel's snapshot with senders who were let in elsewhere, for a store that
// no gateway runs on. One who is paired already keeps their role. From then on, being the first
// to pair makes nobody the owner.
func AddPaired(snapshot []byte, senders []Paired) ([]byte, error) {
	var state hostState
	if snapshot != nil {
		if err := json.Unmarshal(snapshot, &state); err != nil {
			return nil, fmt.Errorf("the channel's state is unreadable: %w", err)
		}
	}
	for _, sender := range senders {
		switch {
		case slices.ContainsFunc(state.Paired, func(p Paired) bool { return p.Sender == sender.Sender }):
		case len(state.Paired) >= pairedMax:
			return nil, ErrTooManyPaired
		default:
			state.Paired = append(state.Paired, sender)
		}
	}
	state.EverPaired = true
	return actors.Encode(&state), nil
}
