package telegram

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// deliver sends parts as the gateway does, and returns the first outcome that is final.
func (w *world) deliver(parts []delivery.Part) delivery.Status {
	for _, part := range parts {
		outcome := w.send(part)
		if outcome.Status == delivery.Reshaped {
			outcome.Status = w.deliver(outcome.Instead)
		}
		if outcome.Status != delivery.Sent {
			return outcome.Status
		}
	}
	return delivery.Sent
}

func TestEntitiesCountInUTF16(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.deliver(w.adapter.Split("😀 **中 [文😀](https://x.org)** ~~a~~\n> *b* `c`\n```go\nd\n```"))

		require.Equal(t, []string{"😀 中 文😀 a\n\nb c\n\nd"}, w.Texts(7))
		require.Equal(t, []holdfasttest.TelegramEntity{
			{Type: "bold", Offset: 3, Length: 5},
			{Type: "text_link", Offset: 5, Length: 3, URL: "https://x.org"},
			{Type: "strikethrough", Offset: 9, Length: 1},
			{Type: "blockquote", Offset: 12, Length: 3},
			{Type: "italic", Offset: 12, Length: 1},
			{Type: "code", Offset: 14, Length: 1},
			{Type: "pre", Offset: 17, Length: 1, Language: "go"},
		}, w.Messages(7)[0].Entities)
	})
}

func TestALongReplyIsCutAroundEmojiWithItsCodeBlockReopened(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		first, second := strings.Repeat("a", 4095), "😀"+strings.Repeat("b", 4094)

		status := w.deliver(w.adapter.Split("```go\n" + first + second + "c\n```\n**bold _both** italic_"))

		require.Equal(t, delivery.Sent, status)
		require.Equal(t, []string{first, second, "c\n\nbold _both italic_"}, w.Texts(7))
		for i, length := range []int{4095, 4096, 1} {
			require.Equal(t, holdfasttest.TelegramEntity{Type: "pre", Length: length, Language: "go"}, w.Messages(7)[i].Entities[0])
		}
	})
}

func TestNoEntityIsPastThoseThatTelegramShows(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.deliver(w.adapter.Split(strings.Repeat("- **a**\n", 250)))

		shown := 0
		for _, message := range w.Messages(7) {
			shown += len(message.Entities)
		}
		require.Equal(t, 250, shown)
	})
}

func TestRefusedMarkupFallsBackToTextAndKeepsItsLinks(t *testing.T) {
	for _, why := range []string{"entity URL 'https://x.org' is invalid: wrong HTTP URL", "ENTITIES_TOO_LONG", "can't parse entities"} {
		scenario(t, func(t *testing.T, w *world) {
			w.Before(func(call apiCall) *refusal {
				if len(call.Entities) > 0 {
					return &refusal{Code: 400, Description: "Bad Request: " + why}
				}
				return nil
			})

			require.Equal(t, delivery.Sent, w.deliver(w.adapter.Split("**see** [this](https://x.org)")))
			require.Equal(t, []string{"see this", "https://x.org"}, w.Texts(7))
		})
	}
}

func TestAPartRefusedAsTooLongIsCutAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Before(func(call apiCall) *refusal {
			if len(call.Text) > 1000 {
				return &refusal{Code: 400, Description: "Bad Request: message is too long"}
			}
			return nil
		})
		words := strings.Repeat("中😀 ", 900) + "end"

		require.Equal(t, delivery.Sent, w.deliver(w.adapter.Split("**"+words+"**")))
		require.Equal(t, words, strings.Join(w.Texts(7), " "))
		for _, message := range w.Messages(7) {
			require.Equal(t, "bold", message.Entities[0].Type)
		}
	})
}

func TestReshapingEndsWhenEverythingIsRefused(t *testing.T) {
	for _, why := range []string{"message is too long", "can't parse entities"} {
		scenario(t, func(t *testing.T, w *world) {
			calls := w.refuse("sendMessage", refusal{Code: 400, Description: "Bad Request: " + why})

			require.Equal(t, delivery.Permanent, w.deliver(w.adapter.Split("**"+strings.Repeat("a", 4000)+"**")))
			require.Less(t, calls.Load(), int64(15))
		})
	}
}
