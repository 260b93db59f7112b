package drill

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

type transcript = []holdfasttest.ModelMessage

func returned(label, text string) holdfasttest.ModelMessage {
	return holdfasttest.ModelMessage{Role: "tool", CallID: "call-1-" + label, Text: text}
}

func TestAuditJudgesWhatAParentWasToldOfASubagent(t *testing.T) {
	var (
		accepted = returned("task-1a", `{"status":"accepted","childSessionKey":"child"}`)
		result   = user(`[Holdfast] Subagent child, "task-1a", has ended: succeeded.` + "\n> task-1a/result: " + resultPaid)
		failed   = user(`[Holdfast] Subagent child, "task-1a", has ended: failed.`)
		cut      = user("[Holdfast] Unfinished.\n" + `- Subagent child, "task-1a", is interrupted.` + "\n  Outcome unknown: \"echo job-1\"")
		wedged   = user("[Holdfast] Unfinished.\n" + `- Subagent child, "task-1a", is interrupted. Its session is wedged.`)
		gone     = returned("yield", "there is nothing to wait for")
		done     = Tasks{Total: 1, Finished: 1}
	)
	for name, c := range map[string]struct {
		told            transcript
		starts, effects int
		want            Report
	}{
		"all is well":       {transcript{result}, 1, 1, Report{Subagents: done}},
		"continued":         {transcript{cut, accepted, result}, 1, 1, Report{Subagents: Tasks{Total: 1, Finished: 1, Continued: 1}}},
		"wedged":            {transcript{wedged}, 1, 0, Report{Subagents: Tasks{Total: 1, Interrupted: 1}}},
		"never heard of":    {nil, 1, 1, Report{Subagents: Tasks{Total: 1}, ResultsLost: 1}},
		"vanished":          {transcript{gone}, 1, 1, Report{Subagents: Tasks{Total: 1}, ResultsLost: 1}},
		"failed":            {transcript{failed}, 1, 1, Report{Subagents: Tasks{Total: 1}, ResultsLost: 1}},
		"a result twice":    {transcript{result, result}, 1, 1, Report{Subagents: done, ResultsRepeated: 1}},
		"two ends of a run": {transcript{cut, result}, 1, 1, Report{Subagents: done, ResultsRepeated: 1}},
		"spawned twice":     {transcript{result}, 2, 1, Report{Subagents: Tasks{Total: 1, Finished: 1, Continued: 1}, TasksRepeated: 1}},
		"paid twice":        {transcript{result}, 1, 2, Report{Subagents: done, EffectsRepeated: 1}},
		"never paid":        {transcript{result}, 1, 0, Report{Subagents: done, EffectsMissing: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger()
			l.open(byTelegram, kinds()[twoShares])
			for range c.starts {
				require.NotNil(t, l.assignment(transcript{user("task-1a: pay your share")}))
			}
			l.read(append(transcript{user("job-1"), accepted}, c.told...))
			l.hear(1, "job-1/1")

			c.want.Answered, c.want.Effects = 1, c.effects
			require.Equal(t, c.want, counts(t, l.audit(evidence{effects: strings.Repeat("task-1a\n", c.effects)})))
		})
	}
}

func TestAuditJudgesWhatAChatHeardOfAScheduledJob(t *testing.T) {
	const cut = `A run of your scheduled job "task-1a" was interrupted by a restart.`
	for name, c := range map[string]struct {
		heard string
		want  Report
	}{
		"all is well":      {"task-1a/result", Report{JobRuns: Tasks{Total: 1, Finished: 1}}},
		"given up":         {cut + " It is not tried again.", Report{JobRuns: Tasks{Total: 1, Interrupted: 1}}},
		"two ends":         {"task-1a/result|" + cut + " It is not tried again.", Report{JobRuns: Tasks{Total: 1, Finished: 1}, ResultsRepeated: 1}},
		"an empty promise": {cut + " It runs again.", Report{JobRuns: Tasks{Total: 1}, ResultsLost: 1}},
		"a result twice":   {"task-1a/result|task-1a/result", Report{JobRuns: Tasks{Total: 1, Finished: 1}, ResultsRepeated: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger()
			chat := l.open(byTelegram, kinds()[reminder])
			l.read(transcript{user("job-1"), returned("task-1a", "Added.")})
			l.hear(1, "job-1/1")
			require.False(t, l.catchUp(chat, 0).ended)
			for text := range strings.SplitSeq(c.heard, "|") {
				l.hear(1, text)
			}

			c.want.Answered = 1
			require.Equal(t, c.want, counts(t, l.audit(evidence{})))
		})
	}
}

func TestAuditFindsATaskInTheWrongConversation(t *testing.T) {
	l := newLedger()
	l.open(byTelegram, kinds()[twoShares])
	l.open(byTelegram, kinds()[question])

	l.hear(2, "task-1a/result")
	l.read(transcript{user("job-2"), user("[Holdfast] > task-1a/result")})
	l.assignment(transcript{user("task-1a"), user("task-1b")})

	require.Equal(t, 3, l.audit(evidence{}).WrongChat)
}
