package scenario

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
)

func failing(failure agent.Failure, reason string) (agent.Response, error) {
	return agent.Response{}, &agent.ModelError{Failure: failure, Reason: reason}
}

func TestAModelThatFailsEndsTheTurnWithAMessage(t *testing.T) {
	for failure, tries := range map[agent.Failure]int{
		agent.Transient: 3, agent.Cut: 3, agent.Stalled: 1, agent.Overflow: 1, agent.Rejected: 1, agent.Unusable: 1,
	} {
		t.Run(string(failure), func(t *testing.T) {
			scenario(t, func(w *world) {
				w.model.script.set(func(a asked) (agent.Response, error) {
					if len(a.Messages) == 1 {
						return careful(a)
					}
					return failing(failure, "the cause")
				})
				w.start()
				w.chat.say("ann", "job-a+act")
				w.pass(time.Minute)
				require.Len(w, w.chat.having("ann", "I could not answer: the cause."), 1)
				require.Len(w, w.model.requests.all(), 1+tries)
				require.Equal(w, 1, w.tools.count("act", "a"), "the request is retried, never the turn")

				w.model.script.set(func(asked) (agent.Response, error) { return reply("better") })
				w.chat.say("ann", "and now?")
				require.Equal(w, "better", w.chat.shows("ann")[1])
			})
		})
	}
}

func TestAProvidersWaitIsHonouredUnlessItIsLong(t *testing.T) {
	for wait, tries := range map[time.Duration]int{20 * time.Second: 2, 30 * time.Minute: 1} {
		scenario(t, func(w *world) {
			w.model.script.set(func(asked) (agent.Response, error) {
				return agent.Response{}, &agent.ModelError{Failure: agent.Transient, Reason: "rate limit", RetryAfter: wait}
			})
			w.start()
			w.chat.say("ann", "job-a")
			w.pass(19 * time.Second)
			require.Len(w, w.model.requests.all(), 1)
			w.pass(2 * time.Second)
			require.Len(w, w.model.requests.all(), tries)
		})
	}
}

func TestTheModelIsToldOfAResponseThatWasCutOff(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			if !strings.Contains(a.text(), "was cut off") {
				return failing(agent.Cut, "it ended inside a call")
			}
			return careful(a)
		})
		w.start()
		w.chat.say("ann", "job-a+act")
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
		require.Equal(w, 1, w.tools.count("act", "a"))
	})
}

func TestAnEmptyOrTruncatedAnswerIsExplained(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		w.model.script.set(func(asked) (agent.Response, error) { return reply(" \n") })
		w.chat.say("ann", "hello")
		w.model.script.set(func(asked) (agent.Response, error) { return agent.Response{Text: "half", Truncated: true}, nil })
		w.chat.say("ann", "hello")

		require.Contains(w, w.chat.shows("ann")[0], "empty answer")
		require.Regexp(w, `(?s)^half.*output limit`, w.chat.shows("ann")[1])
		require.Contains(w, w.complete("hello", "").body(), `"finish_reason":"length"`)
	})
}

func TestBadCallsAreRefusedWithAReasonAndRunNothing(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			if len(a.Messages) > 1 {
				return careful(a)
			}
			return calls(call("nonesuch", "1"), agent.Call{ID: "torn", Name: "act", Arguments: `{"job":"a`}, agent.Call{ID: "empty", Name: "act"})
		})
		w.start()
		w.chat.say("ann", "job-a")
		require.Empty(w, w.tools.runs.all())
		require.Regexp(w, `(?s)no tool named "nonesuch".*not valid JSON.*not valid JSON`, w.model.newest().text())
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
	})
}

func TestTheStepLimitSurvivesARestart(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Limits.TurnSteps = 10
		w.model.script.set(func(a asked) (agent.Response, error) { return calls(call("look", fmt.Sprint(len(a.Messages)))) })
		w.tools.during.set(func(ctx context.Context) {
			if len(w.tools.runs.all()) == 6 {
				<-ctx.Done()
			}
		})
		w.start()
		w.chat.say("ann", "loop for ever")
		w.crashAndRestart()
		require.Len(w, w.model.requests.all(), 10)
		require.Len(w, w.chat.having("ann", "stopped after 10 steps"), 1)
	})
}

func TestTheTimeLimitCountsWorkAndNotDowntime(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Limits.TurnTime = 10 * time.Minute
		w.tools.during.set(func(context.Context) { time.Sleep(6 * time.Minute) })
		w.model.script.set(func(a asked) (agent.Response, error) {
			if len(a.Messages) == 1 {
				return careful(a)
			}
			return hang(a)
		})
		w.start()
		w.chat.say("ann", "job-a+look")
		w.pass(6 * time.Minute)
		w.kill()
		w.pass(time.Hour)

		w.start()
		w.pass(4*time.Minute - time.Second)
		require.Empty(w, w.chat.having("ann", "time limit"))
		w.pass(time.Second)
		require.Len(w, w.chat.having("ann", "time limit"), 1)

		w.crashAndRestart()
		require.Len(w, w.model.requests.all(), 3, "a timeout is final")
	})
}

func TestAToolThatIgnoresCancellationDoesNotWedgeItsSession(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Limits.TurnTime = time.Minute
		w.tools.during.set(func(context.Context) { time.Sleep(time.Hour) })
		w.start()
		w.chat.say("ann", "job-a+act")
		w.pass(time.Minute)
		w.chat.say("ann", "/new job-b")
		w.pass(10 * time.Second)
		require.Len(w, w.chat.having("ann", "done-b"), 1)

		w.pass(time.Hour)
		require.Equal(w, []agent.CallOutcome{agent.CallCancelled}, w.outcomes("main:chat:ann"), "its late result is dropped")
	})
}

func TestSecretsAreKeptOutOfTheTranscript(t *testing.T) {
	scenario(t, func(w *world) {
		w.model.script.set(func(a asked) (agent.Response, error) {
			if len(a.Messages) > 1 {
				return careful(a)
			}
			return calls(call("look", token+" provider-key-2c9e41aa channel-token-77b0d1e3"))
		})
		w.start()
		w.chat.say("ann", "job-a")
		require.Equal(w, "look saw [secret] [secret] [secret]", w.model.newest().last().Text())
	})
}

func TestCommandsSkipTheQueueAndNeedNoModel(t *testing.T) {
	scenario(t, func(w *world) {
		w.tools.during.set(untilCancelled)
		w.start()
		for _, text := range []string{"job-a+look", "job-b", "/STATUS", "/help", "/reset", "/stop"} {
			w.chat.say("ann", text)
		}
		shown := w.chat.shows("ann")
		require.Regexp(w, "(?s)running `look`.*Waiting: 1 message", shown[0])
		require.Contains(w, shown[1], "/resend")
		require.Equal(w, []string{"Stopped. 1 waiting message was cancelled. Started a new conversation.", "Nothing is running."}, shown[2:])
		require.Len(w, w.model.requests.all(), 1)

		w.chat.say("ann", "/etc/hosts is what?")
		require.Len(w, w.model.newest().Messages, 1)
		require.Contains(w, w.model.newest().text(), "/etc/hosts is what?")
	})
}
