package clustertest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// personOn returns someone, from a number on, whose chat's session runs on a node.
func (w *world) personOn(n *node, from int) int64 { return int64(w.numberOn(n, "main:tg:%d", from)) }

func (w *world) shown(chat int64, text string) (count int) {
	for _, shown := range w.chats.Texts(chat) {
		if strings.Contains(shown, text) {
			count++
		}
	}
	return count
}

func (w *world) awaitShown(chat int64, text string) {
	w.Helper()
	w.eventually("the chat shows "+text, func() bool { return w.shown(chat, text) > 0 })
}

func pairs(w *world) {
	away := w.besides(w.holder("default"))
	person, far := w.personOn(away[0], 5000), w.operator(away[1])
	awaitRequest := func() (requests []channels.PairingRequest) {
		w.eventually("the stranger has asked", func() bool {
			requests = get[channels.Pairings](far, "/pairing").Requests
			return len(requests) > 0
		})
		return requests
	}

	w.chats.Say(person, "Let me in")
	far.must("POST /api/v1/pairing/requests/"+awaitRequest()[0].Code+"/approve", "")
	w.chats.Say(person, "Now paired")
	w.awaitShown(person, "Now paired")
	far.must(fmt.Sprintf("GET /api/v1/sessions/main:tg:%d", person), "")

	far.must(fmt.Sprintf("DELETE /api/v1/pairing/senders/tg/%d", person), "")
	w.chats.Say(person, "A stranger again")
	awaitRequest()
	require.Zero(w, w.asked("A stranger again"))
}

func showsProgress(w *world) {
	person := w.personOn(w.besides(w.holder("default"))[0], owners)
	w.chats.Say(person, "HOLD chat")
	w.eventually("the chat shows typing and a draft", func() bool {
		return len(w.chats.Typing(person)) > 0 &&
			slices.ContainsFunc(w.chats.Drafts(person), func(d holdfasttest.TelegramDraft) bool { return strings.Contains(d.Text, "a first") })
	})
	w.gate("chat").open()
	w.awaitShown(person, drafted)

	w.chats.Post(holdfasttest.TelegramPost{
		Chat: person, Text: "Read it", File: &holdfasttest.TelegramFile{Name: "note.txt", MediaType: "text/plain", Data: []byte("fetched by another node")},
	})
	w.awaitShown(person, "fetched by another node")
	require.Equal(w, 1, w.shown(person, drafted))
}
