package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/channels/platform"
	"github.com/holdfast-gateway/holdfast/config"
)

// client calls the Bot API.
type client struct {
	*platform.Client
	prefix string // of every method's address; holds the token
	files  string // the same, of every file's
	secret string
}

func newClient(account config.Channel, apiURL, token string) *client {
	_, secret, _ := strings.Cut(token, ":")
	return &client{
		Client: platform.NewClient(account, secret),
		prefix: apiURL + "/bot" + token + "/",
		files:  apiURL + "/file/bot" + token + "/",
		secret: secret,
	}
}

// failure is a call that did not succeed.
type failure struct {
	reason string // holds no secret
	unsent bool   // no byte of the request left

	// The rest is set only if the Bot API itself refused.
	code       int
	retryAfter time.Duration
	migrateTo  int64
}

// mentions reports whether the reason holds any of the lower-case phrases.
func (f *failure) mentions(phrases ...string) bool {
	reason := strings.ToLower(f.reason)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(reason, phrase) })
}

// badToken covers 404 too, which is the answer to a token of the wrong form.
func (f *failure) badToken() bool {
	return f.code == http.StatusUnauthorized || f.code == http.StatusNotFound
}

type answer[Result any] struct {
	OK          bool   `json:"ok"`
	Result      Result `json:"result"`
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int32 `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

// call makes one request with a JSON body.
func call[Result, Params any](ctx context.Context, c *client, method string, params Params, timeout time.Duration) (Result, *failure) {
	return submit[Result](ctx, c, method, platform.JSON(params), timeout)
}

// submit is call for a body of any type.
func submit[Result any](ctx context.Context, c *client, method string, body *platform.Body, timeout time.Duration) (Result, *failure) {
	var got answer[Result]
	response, broken := c.Do(ctx, platform.Request{URL: c.prefix + method, Body: body, Timeout: timeout})
	if broken != nil {
		return got.Result, &failure{reason: broken.Reason, unsent: broken.Unsent}
	}

	if err := json.Unmarshal(response.Body, &got); err != nil || !got.OK && got.Code == 0 {
		if response.Status != http.StatusRequestEntityTooLarge { // which a proxy says without passing the request on
			return got.Result, &failure{reason: fmt.Sprintf("the answer (HTTP %d) is not one of the Bot API's", response.Status)}
		}
		got.OK, got.Code = false, response.Status
	}
	if got.OK {
		return got.Result, nil
	}
	return got.Result, &failure{
		reason:     c.Clean(cmp.Or(got.Description, http.StatusText(got.Code))),
		code:       got.Code,
		retryAfter: time.Duration(got.Parameters.RetryAfter) * time.Second,
		migrateTo:  got.Parameters.MigrateTo,
	}
}
