package scenario

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

const doubt = "My last message may not have reached you. If it is missing, send /resend."

var fiveParts = []string{"done-a", "a-2", "a-3", "a-4", "a-5"}

func (p *platform) triesOf(text string) int {
	return len(slices.DeleteFunc(p.tries.all(), func(out delivery.Outbound) bool { return out.Part.Text != text }))
}

func TestASendWithAnUnknownOutcomeIsHeldAndNotRepeated(t *testing.T) {
	t.Run("the connection drops", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.chat.after.set(on("done-a", answering(delivery.Outcome{})))
			w.start()
			w.chat.say("ann", "job-a")
			w.pass(time.Hour)
			require.Equal(w, []string{"done-a", doubt}, w.chat.shows("ann"))
		})
	})
	t.Run("the gateway dies", func(t *testing.T) {
		scenario(t, func(w *world) {
			w.chat.before.set(on("a-3", neverAnswering))
			w.start()
			w.chat.say("ann", "job-a+long")
			w.kill()
			w.chat.before.clear()
			w.start()
			require.Equal(w, []string{"done-a", "a-2", doubt, "a-4", "a-5"}, w.chat.shows("ann"))

			w.crashAndRestart()
			w.chat.say("ann", "/resend")
			w.chat.say("ann", "/resend")
			require.Equal(w, []string{"a-3", "There is nothing to resend here."}, w.chat.shows("ann")[5:])
			require.Len(w, w.model.requests.all(), 1, "a committed reply needs no model")
		})
	})
}

func TestEachDoubtfulPartHasItsOwnWarningAndResend(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.after.set(on("done-a", answering(delivery.Outcome{})))
		w.chat.before.set(on("a-5", answering(delivery.Outcome{})))
		w.start()
		w.chat.say("ann", "job-a+long")
		w.chat.before.clear()
		w.chat.say("ann", "/resend")
		require.Equal(w, []string{"done-a", doubt, "a-2", "a-3", "a-4", doubt, "a-5"}, w.chat.shows("ann")[:7])
		require.Equal(w, 1, w.chat.triesOf("done-a"))

		w.chat.after.clear()
		w.chat.say("ann", w.chat.landed.all()[5].Part.Buttons[0].Command)
		require.Equal(w, 1, w.chat.triesOf("done-a"), "a warning's button is for its own part")
		w.chat.say("ann", w.chat.landed.all()[1].Part.Buttons[0].Command)
		require.Equal(w, 2, w.chat.triesOf("done-a"))
	})
}

func TestOnlyTheWarningIsSentAgainAfterAnUnknownOutcome(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(func(context.Context, delivery.Outbound) *delivery.Outcome { return &delivery.Outcome{} })
		w.start()
		w.chat.say("ann", "job-a")
		w.pass(time.Hour)
		require.Equal(w, 1, w.chat.triesOf("done-a"))
		require.Equal(w, 5, w.chat.triesOf(doubt))
	})
}

func TestResendTakesTheNewestFirstAndOnlyInItsOwnThread(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(func(_ context.Context, out delivery.Outbound) *delivery.Outcome {
			if out.Part.Text == doubt {
				return nil
			}
			return &delivery.Outcome{}
		})
		w.start()
		w.chat.say("ann", "job-a")
		w.pass(time.Minute)
		w.chat.say("ann", "job-b")
		w.chat.before.clear()

		w.chat.post(channels.Inbound{Chat: "ann", Thread: "7", Text: "/resend"})
		require.Empty(w, w.chat.having("ann", "done-"))
		w.chat.say("ann", "/resend")
		require.Equal(w, []string{"done-b"}, w.chat.having("ann", "done-"))
		require.Len(w, w.chat.having("ann", "Something older"), 1)

		w.kill()
		w.pass(8 * 24 * time.Hour)
		w.start()
		w.chat.say("ann", "/resend")
		require.Equal(w, []string{"done-b"}, w.chat.having("ann", "done-"), "a payload is kept for a week")
	})
}

func TestAPlatformThatCanBeAskedGetsEachPartOnce(t *testing.T) {
	for name, arrived := range map[string]bool{"it had arrived": true, "it had not": false} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.chat.deduplicates = true
				stall := &w.chat.before
				if arrived {
					stall = &w.chat.after
				}
				stall.set(on("a-3", neverAnswering))
				w.start()
				w.chat.say("ann", "job-a+long")
				w.kill()
				stall.clear()
				w.start()
				w.pass(time.Minute)
				require.Equal(w, fiveParts, w.chat.shows("ann"))
			})
		})
	}
}

func TestAPlatformsWaitHoldsBackAllTrafficAcrossARestart(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(on("a-3", answering(delivery.Outcome{Status: delivery.Wait, After: 150 * time.Second})))
		w.start()
		w.chat.post(channels.Inbound{Chat: "team", Thread: "1", Text: "job-a+long"})
		began := time.Now()
		w.chat.before.clear()

		open := w.model.gate()
		w.chat.post(channels.Inbound{Chat: "team", Thread: "2", Text: "job-b"})
		w.pass(20 * time.Second)
		w.crashAndRestart()
		w.pass(20 * time.Second)
		open()
		w.chat.say("bob", "job-c")
		w.pass(time.Until(began.Add(149 * time.Second)))
		require.Equal(w, []string{"done-c"}, w.chat.shows("bob"), "other chats go on")
		require.Len(w, w.chat.tries.all(), 3+1)
		require.Empty(w, w.chat.typing.all())

		w.pass(time.Second)
		require.Equal(w, append(slices.Clone(fiveParts), "done-b"), w.chat.shows("team"))
	})
}

func TestWaitingCostsNoTry(t *testing.T) {
	scenario(t, func(w *world) {
		open := w.model.gate()
		w.start()
		w.chat.say("ann", "job-a")
		w.kill()

		w.chat.connect.set(untilCancelled)
		open()
		for range 6 {
			w.start()
			w.pass(20 * time.Second)
			w.kill()
		}
		require.Empty(w, w.chat.tries.all())

		w.chat.connect.clear()
		w.chat.before.set(on("done-a", answering(delivery.Outcome{Status: delivery.Wait, After: time.Second})))
		w.start()
		w.pass(30 * time.Second)
		w.chat.before.clear()
		w.pass(time.Second)
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
	})
}

func TestATransientFailureGetsFiveTriesAndThenWaitsForResend(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(on("a-2", answering(delivery.Outcome{Status: delivery.Transient, Reason: "the platform is overloaded"})))
		w.start()
		w.chat.say("ann", "job-a+long")
		w.pass(10 * time.Second)
		w.crashAndRestart()
		w.pass(time.Hour)
		require.Equal(w, 5, w.chat.triesOf("a-2"))
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))

		w.chat.before.clear()
		w.crashAndRestart()
		w.pass(time.Hour)
		told := slices.DeleteFunc(w.transcript("main:chat:ann"), func(e agent.Entry) bool { return e.Speaker != agent.Notice })
		require.Len(w, told, 1)
		require.Contains(w, told[0].Text(), "the platform is overloaded")

		w.chat.say("ann", "hello?")
		require.Contains(w, w.model.newest().text(), "could not be delivered")
		require.Len(w, w.chat.having("ann", "Send /resend"), 1)
		w.chat.say("ann", "/resend")
		require.Equal(w, fiveParts[1:], w.chat.having("ann", "a-"))
	})
}

func TestAPermanentFailureEndsAtOnce(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(on("done-a", answering(delivery.Outcome{Status: delivery.Permanent, Reason: "the chat is gone"})))
		w.start()
		w.chat.say("ann", "job-a+long")
		w.crashAndRestart()
		w.pass(24 * time.Hour)
		require.Len(w, w.chat.tries.all(), 1)

		unfinished, err := w.stored.Unfinished(w.Context(), time.Now().Add(time.Hour))
		require.NoError(w, err)
		require.Empty(w, unfinished)
	})
}

func TestStaleRepliesBecomeOneSummary(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(on("done-0", answering(delivery.Outcome{Status: delivery.Wait, After: time.Hour})))
		w.start()
		var want []string
		for i := range 100 {
			w.chat.say("ann", fmt.Sprint("job-", i))
			w.pass(time.Millisecond)
			want = append(want, fmt.Sprint("done-", i))
		}
		w.chat.say("ann", "/status")
		w.kill()
		w.pass(24 * time.Hour)
		w.chat.before.clear()
		w.start()
		require.Equal(w, []string{"100 earlier replies could not be delivered in time. Send /resend to get them."}, w.chat.shows("ann"))

		w.chat.say("ann", "/resend")
		require.Equal(w, want, w.chat.shows("ann")[1:])
	})
}

func TestARefusedFormReplacesOnlyItsOwnPart(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(on("a-3", answering(delivery.Outcome{Status: delivery.Reshaped, Instead: []delivery.Part{{Text: "a-"}, {Text: "3"}}})))
		w.start()
		w.chat.say("ann", "job-a+long")
		require.Equal(w, []string{"done-a", "a-2", "a-", "3", "a-4", "a-5"}, w.chat.shows("ann"))

		w.chat.before.set(on("done-b", answering(delivery.Outcome{Status: delivery.Reshaped, Instead: []delivery.Part{{Text: "done-b"}}})))
		w.chat.say("ann", "job-b")
		require.Less(w, w.chat.triesOf("done-b"), 10, "reshaping cannot loop")
	})
}

func TestSessionsAndQueuedRepliesFollowAChatThatMoves(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.before.set(func(_ context.Context, out delivery.Outbound) *delivery.Outcome {
			if out.Route.Chat != "old" {
				return nil
			}
			return &delivery.Outcome{Status: delivery.Moved, MovedTo: "new"}
		})
		open := w.model.gate()
		w.start()
		w.chat.post(channels.Inbound{Chat: "old", SenderID: "ann", Group: true, Addressed: true, Text: "job-a+long"})
		w.chat.push(channels.Batch{Moves: []channels.Move{{From: "old", To: "new"}}})
		synctest.Wait()
		open()
		require.Equal(w, fiveParts, w.chat.shows("new"))

		w.crashAndRestart()
		w.chat.post(channels.Inbound{Chat: "new", SenderID: "ann", Group: true, Addressed: true, Text: "job-b"})
		require.Contains(w, w.model.newest().text(), "job-a")
		require.Len(w, w.chat.having("new", "done-b"), 1)
	})
}

func TestPacingKeepsUnderThePlatformsRates(t *testing.T) {
	scenario(t, func(w *world) {
		w.channel(func(c *config.Channel) { c.Pace = nil })
		w.start()
		w.chat.say("ann", "job-a+long")
		require.Len(w, w.chat.shows("ann"), 3)
		w.pass(2 * time.Second)
		require.Equal(w, fiveParts, w.chat.shows("ann"))

		for i := range 100 {
			w.chat.say(fmt.Sprint("user", i), "job-b")
		}
		w.pass(time.Second)
		require.InDelta(w, 40, w.chat.triesOf("done-b"), 2)
		w.pass(3 * time.Second)
		require.Equal(w, 100, w.chat.triesOf("done-b"))
	})
}
