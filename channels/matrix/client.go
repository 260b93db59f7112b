package matrix

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

const retryAfterMax = 24 * time.Hour

type client struct {
	*platform.Client
	base, token string
}

// endpoint returns a path of the client API. Ids can hold any character.
func endpoint(segments ...string) string {
	var path strings.Builder
	path.WriteString("/_matrix/client/v3")
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}

// authorised addresses a request, whose URL is a path, to the homeserver.
func (c client) authorised(r platform.Request) platform.Request {
	r.URL, r.Header = c.base+r.URL, http.Header{"Authorization": {"Bearer " + c.token}}
	return r
}

// call makes one request, whose URL is a path.
func call[T any](ctx context.Context, c client, r platform.Request) (answer T, _ *failure) {
	response, broken := c.Do(ctx, c.authorised(r))
	switch {
	case broken != nil:
		return answer, &failure{Outcome: broken.Outcome()}
	case response.Status != http.StatusOK:
		return answer, c.refusal(response)
	case json.Unmarshal(response.Body, &answer) != nil:
		return answer, senseless()
	}
	return answer, nil
}

func (c client) refusal(response platform.Response) *failure {
	var said struct {
		Code    string `json:"errcode"`
		Error   string `json:"error"`
		RetryMS int64  `json:"retry_after_ms"` // what servers gave before Retry-After
	}
	_ = json.Unmarshal(response.Body, &said) // A proxy's page leaves the status to go by.

	reason := c.Clean(fmt.Sprintf("HTTP %d %s %s", response.Status, said.Code, cmp.Or(said.Error, http.StatusText(response.Status))))
	outcome := response.Refusal(reason)
	if outcome.Status == delivery.Wait && said.RetryMS > 0 {
		outcome.After = time.Duration(min(said.RetryMS, retryAfterMax.Milliseconds())) * time.Millisecond
	}
	return &failure{Outcome: outcome, status: response.Status, code: said.Code}
}

// self returns the bot's user id.
func (a *adapter) self(ctx context.Context) (string, *failure) {
	if known := a.userID.Load(); known != nil {
		return *known, nil
	}
	who, failed := call[struct {
		UserID string `json:"user_id"`
	}](ctx, a.reads, platform.Request{URL: endpoint("account", "whoami")})
	if failed != nil {
		return "", failed
	}
	if who.UserID == "" {
		return "", senseless()
	}
	a.userID.Store(&who.UserID)
	return who.UserID, nil
}
