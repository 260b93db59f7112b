package slack

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/channels/platform"
	"github.com/holdfast-gateway/holdfast/internal/richtext"
)

// sendTimeout is long, because giving up on a send leaves its outcome unknown.
const sendTimeout = time.Minute

type posting struct {
	Chat     string            `json:"channel"`
	Thread   string            `json:"thread_ts,omitempty"`
	Text     string            `json:"text"` // beside blocks, it is for notifications and screen readers
	Blocks   []json.RawMessage `json:"blocks,omitempty"`
	Metadata *metadata         `json:"metadata,omitempty"`

	// These are always false. To unfurl a link Slack fetches it, and with it whatever a model put there.
	Mrkdwn      bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

// Send makes one chat.postMessage request.
func (a *adapter) Send(ctx context.Context, out delivery.Outbound) delivery.Outcome {
	post := posting{Chat: out.Route.Chat, Thread: out.Route.Thread, Text: escape(out.Part.Text), Blocks: blocksOf(out.Part)}
	if out.Key != "" {
		post.Metadata = &metadata{Type: metadataType, Payload: keyPayload{Key: out.Key}}
	}

	var posted struct {
		verdict
		TS string `json:"ts"`
	}
	body := platform.Bytes("application/json; charset=utf-8", encode(post))
	failed := a.call(ctx, request{method: "chat.postMessage", body: body, timeout: sendTimeout}, &posted)
	if failed == nil {
		return delivery.Outcome{Status: delivery.Sent, MessageID: posted.TS}
	}
	if instead := reshape(out.Part, failed.code); len(instead) > 0 {
		return delivery.Outcome{Status: delivery.Reshaped, Reason: failed.Reason, Instead: instead}
	}
	a.noticeToken(failed)
	return failed.Outcome
}

func blocksOf(part delivery.Part) []json.RawMessage {
	switch {
	case len(part.Buttons) > 0 && len(part.Markup) > 0:
		return []json.RawMessage{part.Markup, encode(actionsOf(part.Buttons))}
	case len(part.Buttons) > 0:
		return []json.RawMessage{encode(richText(richtext.Text{Plain: part.Text})), encode(actionsOf(part.Buttons))}
	case len(part.Markup) > 0:
		return []json.RawMessage{part.Markup}
	}
	return nil
}

// noticeToken has the listener look into a refusal of the token, so that the account's health shows it.
func (a *adapter) noticeToken(failed *failure) {
	if failed.badToken {
		select {
		case a.refused <- struct{}{}:
		default:
		}
	}
}

// reshape returns what to send in place of a part whose form was refused. Each new
// part has lost its markup or its buttons, or is shorter, so reshaping comes to an end.
func reshape(part delivery.Part, code string) (instead []delivery.Part) {
	badBlocks := strings.HasPrefix(code, "invalid_blocks")
	tooLong := code == "msg_too_long" || code == "msg_blocks_too_long"
	switch {
	case (badBlocks || tooLong) && len(part.Markup) > 0:
		instead = parts(richtext.Text{Plain: withAddresses(part)}, textUnitsMax)
	case badBlocks && len(part.Buttons) > 0:
		return []delivery.Part{{Text: part.Text}} // Their commands can be typed.
	case tooLong && richtext.Units(part.Text) > 100:
		instead = parts(richtext.Text{Plain: part.Text}, richtext.Units(part.Text)*2/3)
	}
	if len(instead) > 0 {
		instead[len(instead)-1].Buttons = part.Buttons
	}
	return instead
}

// withAddresses returns a part's text, followed by the addresses that only its markup holds.
func withAddresses(part delivery.Part) string {
	var block element
	_ = json.Unmarshal(part.Markup, &block) // It is our own.
	text := part.Text
	for _, row := range block.Elements {
		for _, run := range row.Elements {
			if run.URL != "" && !slices.Contains(strings.Fields(text), run.URL) {
				text += "\n" + run.URL
			}
		}
	}
	return text
}

// Typing shows a status until the next message. Slack has one only for threads.
func (a *adapter) Typing(ctx context.Context, route delivery.Route) delivery.Outcome {
	if route.Thread != "" {
		arguments := url.Values{"channel_id": {route.Chat}, "thread_ts": {route.Thread}, "status": {"is thinking..."}}
		if failed := a.call(ctx, form("assistant.threads.setStatus", arguments), &verdict{}); failed != nil {
			// Never Wait: each method has a limit of its own, so messages need not.
			return delivery.Outcome{Status: delivery.Transient, Reason: failed.Reason}
		}
	}
	return delivery.Outcome{Status: delivery.Sent}
}
