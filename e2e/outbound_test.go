package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// playFiveParts has the model answer with paragraphs that each need a message.
func (g *gateway) playFiveParts() {
	var text string
	for _, part := range []string{"one", "two", "three", "four", "five"} {
		text += part + " " + strings.Repeat("z", 3000) + "\n\n"
	}
	g.Model.Play(func(*holdfasttest.ModelRequest) holdfasttest.ModelReply { return holdfasttest.ModelReply{Text: text} })
}

// parts returns the first word of each part in Alice's chat, and "notice" for an offer of /resend.
func (g *gateway) parts() (parts []string) {
	for _, text := range g.Telegram.Texts(alice) {
		word, _, _ := strings.Cut(text, " ")
		if strings.Contains(text, "/resend") {
			word = "notice"
		}
		parts = append(parts, word)
	}
	return parts
}

// holdPartThree returns a check for a Telegram hook. It holds the first send of
// part three until the gateway has gone, and reports whether this was it.
func holdPartThree(held chan<- struct{}) func(holdfasttest.TelegramCall) bool {
	var once atomic.Bool
	return func(call holdfasttest.TelegramCall) bool {
		if !strings.HasPrefix(call.Text, "three") || once.Swap(true) {
			return false
		}
		close(held)
		<-call.Done
		return true
	}
}

func TestAPartThatArrivedAsItWasKilledIsNotSentAgain(t *testing.T) {
	g := started(t)
	g.playFiveParts()
	held := make(chan struct{})
	g.Telegram.After(holdPartThree(held))
	g.Telegram.Say(alice, "write an essay")
	receive(g, held)

	g.crash()
	g.hears(alice, "five")
	g.stop()

	require.Equal(t, []string{"one", "two", "three", "notice", "four", "five"}, g.parts())
	require.Len(t, g.Model.Requests(), 1)
}

// losePartThreeInAKill returns once the parts after it have arrived.
func (g *gateway) losePartThreeInAKill() {
	g.t.Helper()
	g.playFiveParts()
	held := make(chan struct{})
	hold := holdPartThree(held)
	g.Telegram.Before(func(call holdfasttest.TelegramCall) *holdfasttest.TelegramRefusal {
		if hold(call) {
			return &holdfasttest.TelegramRefusal{Code: http.StatusBadGateway}
		}
		return nil
	})
	g.Telegram.Say(alice, "write an essay")
	receive(g, held)

	g.crash()
	g.hears(alice, "five")
}

func TestAPartThatWasLostInAKillComesWithResend(t *testing.T) {
	g := started(t)
	g.losePartThreeInAKill()
	g.Telegram.Say(alice, "/resend")
	g.hears(alice, "three")
	g.stop()

	require.Equal(t, []string{"one", "two", "notice", "four", "five", "three"}, g.parts())
	require.Len(t, g.Model.Requests(), 1)
}

func TestAFloodWaitSurvivesRestarts(t *testing.T) {
	const wait = 4 // seconds
	g := started(t)
	sends := make(chan time.Time, 100)
	var refused atomic.Bool
	g.Telegram.Before(func(call holdfasttest.TelegramCall) *holdfasttest.TelegramRefusal {
		if call.Method != "sendMessage" {
			return nil
		}
		sends <- time.Now()
		if refused.Swap(true) {
			return nil
		}
		return &holdfasttest.TelegramRefusal{Code: http.StatusTooManyRequests, Description: "Too Many Requests", RetryAfter: wait}
	})
	g.Telegram.Say(alice, "hello")
	first := receive(g, sends)

	g.stop() // A kill this early could come before the gateway has read the refusal.
	g.start()
	g.crash()

	require.GreaterOrEqual(t, receive(g, sends).Sub(first), wait*time.Second)
	require.Equal(t, []string{"hello"}, g.answers(alice))
}

// startedForGroups returns a gateway that answers all that is said in a group.
func startedForGroups(t *testing.T) *gateway {
	g := prepare(t)
	g.Env = []string{"HOLDFAST_CHANNELS_TELEGRAM_REQUIRE_MENTION=false"}
	g.start()
	return g
}

func TestRecoveredAnswersGoToTheirOwnTopics(t *testing.T) {
	const forum = -1001
	g := startedForGroups(t)
	model := g.stallModel(2)
	g.Telegram.Post(holdfasttest.TelegramPost{Chat: forum, From: alice, Topic: 55, Text: "in the topic"})
	g.Telegram.Post(holdfasttest.TelegramPost{Chat: forum, From: alice, Text: "in General", ReplyTo: "earlier"})
	receive(g, model.stalled)
	receive(g, model.stalled)

	g.crash()
	g.hears(forum, "in the topic")
	g.hears(forum, "in General")
	g.stop()

	answers := map[int64][]string{}
	for _, message := range g.Telegram.Messages(forum) {
		if strings.HasPrefix(message.Text, echoPrefix) {
			answers[message.Thread] = append(answers[message.Thread], message.Text)
		}
	}
	require.Equal(t, map[int64][]string{
		55: {"re: in the topic"},
		0:  {"re: (in reply to \"earlier\")\nin General"},
	}, answers)
}

func TestAGroupThatMovedWhileItWasDownKeepsItsAnswerAndHistory(t *testing.T) {
	const group, supergroup = -5, -1005
	g := startedForGroups(t)
	model := g.stallModel(1)
	g.Telegram.Post(holdfasttest.TelegramPost{Chat: group, From: alice, Text: "before the move"})
	receive(g, model.stalled)

	g.kill()
	g.Telegram.Migrate(group, supergroup)
	g.start()
	g.hears(supergroup, "re: before the move")
	g.confirms()
	g.crash()

	require.Equal(t, []string{"before the move"}, g.answers(supergroup))
	require.True(t, g.modelRemembers("before the move"))
	require.Empty(t, g.Telegram.Texts(group))
}
