package matrix

import (
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// failure is a call that did not work. Its Outcome is what that means for a send.
type failure struct {
	delivery.Outcome
	status int    // of HTTP: 0 with no answer, and 200 with one that makes no sense
	code   string // Matrix's errcode, if any
}

// lasting reports whether the same call would fail in the same way.
func (f *failure) lasting() bool { return f.Status == delivery.Permanent || f.status == http.StatusOK }

// general reports whether the failure may say nothing about the room that the call was for.
func (f *failure) general() bool { return f.status == 0 || f.ofAccount() }

// ofAccount reports whether a failure in a round is not its room's. A request that
// gets no answer is, since the sync before it got one.
func (f *failure) ofAccount() bool {
	return f.status == http.StatusUnauthorized || f.status == http.StatusTooManyRequests
}

func senseless() *failure {
	return &failure{Outcome: delivery.Outcome{Reason: "the answer is too large, or not a homeserver's"}, status: http.StatusOK}
}

// trouble returns what a failure to receive means to the operator.
func (f *failure) trouble() *platform.Trouble {
	switch {
	case f.status == http.StatusUnauthorized, f.status == http.StatusForbidden && f.code != "":
		return platform.Misconfigured("the homeserver refuses the token (" + f.Reason + "); log in as the bot again, and set token to the new access token")
	case f.status == http.StatusTooManyRequests:
		return platform.Deaf("the homeserver asks for a pause; if it lasts, have its admin raise the bot's rate limits", f.After)
	case f.lasting() && f.status != http.StatusOK && f.code == "":
		return platform.Misconfigured("api_url does not lead to a homeserver (" + f.Reason + "); set it to the base_url in your domain's /.well-known/matrix/client")
	}
	return platform.Unreachable(service, f.Reason)
}

func stuckOn(id string, failed *failure) *platform.Trouble {
	if failed.ofAccount() {
		return failed.trouble()
	}
	return platform.Deaf("cannot read the room "+id+" ("+failed.Reason+"); trying again; if it lasts, check the homeserver's log", 0)
}
