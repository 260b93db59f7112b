package session

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// doubt is an unsafe call whose outcome a crash hid.
type doubt struct {
	Tool string `json:"tool"`
	// Digest is that of the arguments, however they were spaced, ordered or escaped.
	Digest string `json:"digest"`
}

func doubtOf(call agent.Call) doubt {
	canonical := call.Arguments
	var arguments any
	if json.Unmarshal([]byte(call.Arguments), &arguments) == nil {
		canonical = string(actors.Encode(arguments))
	}
	return doubt{Tool: call.Name, Digest: digest(canonical)}
}

var (
	errRepeat = errors.New("this repeats a call whose outcome is unknown, and it could take effect twice; " +
		"check what the first one did, and tell the user, who can ask for it again")
	errRestartSafe = errors.New("an earlier call's outcome is unknown, so the rest of this turn may only look; " +
		"tell the user what you find, and what is left to do")
)

// restricted returns why a turn with these doubts may not make an unsafe call, or nil.
func restricted(doubts []doubt, access config.Access, call agent.Call) error {
	switch {
	case len(doubts) == 0:
		return nil
	case slices.Contains(doubts, doubtOf(call)):
		return errRepeat
	case access != config.AccessFull:
		return errRestartSafe
	}
	return nil
}
