package scenario

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func TestNothingIsAcknowledgedOrStartedBeforeItsCommitIsDone(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		synced := make(chan struct{})
		w.holdCommits(synced)

		w.chat.say("ann", "job-a")
		sent := w.send("notes", "job-b")
		w.pass(time.Minute)
		require.Equal(w, 1, w.chat.unconfirmed())
		require.Zero(w, sent.status())
		require.Empty(w, w.model.requests.all())

		close(synced)
		synctest.Wait()
		require.Zero(w, w.chat.unconfirmed())
		require.Equal(w, http.StatusAccepted, sent.status())
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
	})
}

func TestAConfirmedMessageIsAnsweredAfterACrash(t *testing.T) {
	scenario(t, func(w *world) {
		w.disk.claim.set(func(actor persistence.Address) error {
			if actor.Kind == session.KindName {
				return errDisk // It gets no further than the inbox.
			}
			return nil
		})
		w.start()
		w.chat.say("ann", "job-a")
		require.Zero(w, w.chat.unconfirmed())

		w.kill()
		w.disk.claim.clear()
		w.start()
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"), "queued input is not interrupted, so there is no notice")
	})
}

func TestARedeliveredMessageOrCommandIsNotNew(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		reset := w.chat.say("ann", "/new")
		message := w.chat.say("ann", "job-a")
		w.crashAndRestart()
		w.pass(25 * time.Hour)

		twice := channels.Inbound{ID: "twice", Chat: "ann", SenderID: "ann", Text: "job-b"}
		w.chat.push(channels.Batch{Messages: []channels.Inbound{reset, message, twice, twice}})
		synctest.Wait()
		require.Equal(w, []string{"Started a new conversation.", "done-a", "done-b"}, w.chat.shows("ann"))
		require.Len(w, w.model.requests.all(), 2)
	})
}

func TestABacklogIsAnsweredInOrderWithItsOwnTimes(t *testing.T) {
	scenario(t, func(w *world) {
		var want []string
		written := time.Now()
		for i := range 6 {
			w.chat.say("ann", fmt.Sprint("job-", i))
			want = append(want, fmt.Sprint("done-", i))
		}
		w.pass(3 * time.Hour)
		w.start()

		require.Equal(w, want, w.chat.shows("ann"))
		for _, entry := range w.transcript("main:chat:ann") {
			require.Equal(w, entry.Speaker == agent.User, entry.Time.Equal(written))
		}
		require.Contains(w, w.model.newest().text(), written.Format("2006-01-02 15:04"))
	})
}

func TestWaitingMessagesOutliveTheProcess(t *testing.T) {
	for name, stop := range map[string]func(*world){"kill": (*world).kill, "drain": (*world).terminate} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.model.script.set(hang)
				w.start()
				var want []string
				for i := range 16 {
					if i == 11 {
						stop(w)
					}
					w.chat.say("ann", fmt.Sprint("job-", i))
					want = append(want, fmt.Sprint("done-", i))
				}
				if name == "drain" {
					require.Zero(w, w.chat.unconfirmed(), "a drain still stores what arrives")
					w.pass(6 * time.Minute)
					require.True(w, w.exited())
				}

				w.kill()
				w.model.script.clear()
				w.start()
				require.Equal(w, want, w.chat.having("ann", "done-"))
				require.LessOrEqual(w, len(w.chat.shows("ann")), len(want)+1, "at most one notice")
			})
		})
	}
}

func TestAMessageThatTheProviderRefusesDoesNotFailThoseBehindIt(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			if strings.Contains(a.text(), "poison") {
				return agent.Response{}, &agent.ModelError{Failure: agent.Rejected, Reason: "the provider's filter refused it"}
			}
			return careful(a)
		})
		w.start()
		for _, text := range []string{"poison", "job-a", "job-b", "job-c"} {
			w.chat.say("ann", text)
		}

		require.Equal(w, []string{"I could not answer: the provider's filter refused it.", "done-a", "done-b", "done-c"}, w.chat.shows("ann"))
		require.Equal(w, "poison", w.transcript("main:chat:ann")[0].Text(), "its text is kept")

		w.crashAndRestart()
		w.chat.say("ann", "job-d")
		require.Len(w, w.chat.having("ann", "done-d"), 1)
	})
}

func TestAnUnreadableInboxItemIsKeptAndBlocksNoOther(t *testing.T) {
	scenario(t, func(w *world) {
		w.tamper(annsSession, func(_ persistence.Claim, c *persistence.Commit) {
			c.Send = []persistence.Envelope{{Kind: session.KindName, Name: "main:chat:ann", Body: []byte("{torn")}}
		})
		w.start()
		w.chat.say("ann", "job-a")
		w.pass(time.Hour)

		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
		require.Contains(w, w.status().Faults[0].Reason, "1 inbox item(s) are kept")
		items, err := w.stored.Inbox(w.Context(), annsSession)
		require.NoError(w, err)
		require.Len(w, items, 1)
	})
}

func TestAFloodedSessionRefusesOutLoud(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(hang)
		w.start()
		var flood channels.Batch
		for i := range 1 + session.WaitingMax {
			flood.Messages = append(flood.Messages[:0:0], channels.Inbound{ID: fmt.Sprint(i), Chat: "ann", SenderID: "ann", Text: "hello"})
			w.chat.push(flood)
			if i == 0 {
				synctest.Wait()
			}
		}
		w.chat.say("ann", "one too many")
		require.Len(w, w.chat.having("ann", "already has 1000 messages waiting"), 1)
		require.Equal(w, http.StatusTooManyRequests, w.send("main:chat:ann", "more").status())

		w.chat.say("ann", "/stop")
		require.Len(w, w.chat.having("ann", "1000 waiting messages were cancelled"), 1)
	})
}

func TestAnAdapterThatPanicsIsRestartedFromItsCursor(t *testing.T) {
	scenario(t, func(w *world) {
		w.chat.connect.set(func(context.Context) { panic("a bug in the adapter") })
		w.start()
		w.chat.say("ann", "job-a")
		w.pass(10 * time.Minute)
		require.Equal(w, channels.Down, w.status().Channels[0].State)
		require.Equal(w, http.StatusOK, w.complete("job-b", "").status(), "the rest of the gateway works")
		require.Less(w, len(w.logged("an actor failed")), 30, "it backs off")

		w.chat.connect.clear()
		w.pass(time.Minute)
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
		require.Equal(w, "ok", w.status().Status)
	})
}

func TestContentThatCannotBeReadIsExplained(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		w.chat.post(channels.Inbound{Chat: "ann", Unreadable: "photo"})
		require.Contains(w, w.chat.shows("ann")[0], "could not read that photo")
		require.Empty(w, w.model.requests.all())

		w.chat.post(channels.Inbound{Chat: "ann", Unreadable: "photo", Text: "这是什么？", Quote: "an earlier remark"})
		require.Regexp(w, `(?s)an earlier remark.*这是什么？.*cannot see: photo`, w.model.newest().text())
	})
}
