package discord

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// The close codes after which a plain resume is not the answer.
const (
	closeNotAuthenticated = 4003
	closeBadToken         = 4004
	closeBadSequence      = 4007
	closeRateLimited      = 4008
	closeTimedOut         = 4009
	closeBadShard         = 4010
	closeShardingRequired = 4011
	closeBadVersion       = 4012
	closeBadIntents       = 4013
	closeIntentDisallowed = 4014
)

const (
	// identifyGap is the least time that Discord wants between two identifies.
	identifyGap  = 5 * time.Second
	intentDetail = "the bot may not read messages; in the Developer Portal, open the application's Bot page " +
		"and switch on Message Content Intent, under Privileged Gateway Intents"
)

// judge says what the end of a connection means, and whether its session may live on.
func judge(err error, reason string) (trouble *platform.Trouble, resume bool) {
	switch code := websocket.CloseStatus(err); code {
	case closeNotAuthenticated, closeBadSequence, closeTimedOut:
		return nil, false
	case closeBadToken:
		return platform.Misconfigured(tokenDetail), false
	case closeIntentDisallowed:
		return platform.Misconfigured(intentDetail), false
	case closeShardingRequired:
		return platform.Misconfigured("the bot is in too many servers for one connection; use a bot that is in fewer than 2,500"), false
	case closeBadShard, closeBadVersion, closeBadIntents:
		return platform.Misconfigured(fmt.Sprintf("Discord no longer takes this client's handshake (close code %d); upgrade Holdfast, or check api_url", code)), false
	case closeRateLimited:
		return platform.Deaf("Discord closed the connection for sending too much; trying again", identifyGap), true
	}

	switch {
	case errors.Is(err, errMoved):
		return nil, true
	case errors.Is(err, errSessionLost):
		return nil, false
	}
	return platform.Unreachable(service, reason), true
}

// trouble returns what a failed read means for listening.
func (f *failure) trouble() *platform.Trouble {
	switch f.http {
	case http.StatusUnauthorized:
		return platform.Misconfigured(tokenDetail)
	case http.StatusTooManyRequests:
		return platform.Deaf("Discord asks for a pause of "+f.After.Round(time.Second).String()+"; messages are read after it", f.After)
	}
	return platform.Unreachable(service, f.Reason)
}
