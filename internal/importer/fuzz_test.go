package importer

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

// Whatever the config, it is refused, or becomes one that gives nobody the machine or an owner's role in bulk.
func FuzzSettings(f *testing.F) {
	f.Add(`{channels: {telegram: {botToken: "$T", allowFrom: ["tg:7", "*"], groups: {"-5": {}, "*": {}}}}, commands: {ownerAllowFrom: [7]}}`, "T='1:a' # Mine.")
	f.Add(`{agents: {list: [{id: "a", model: "x/y", tools: {deny: ["e*"]}}]}, bindings: [{agentId: "a", match: {peer: {id: 1}}}]}`, "")
	f.Add(`{mcp: {servers: {"日历": {command: "c", args: ["$${A}", "${A}"], env: {K: "${"}}}}, skills: {entries: {s: {env: {A: {source: "env", id: "A"}}}}}}`, `A="${B}"`)
	f.Add("\ufeff/* c */ {models: {providers: {p: {baseUrl: 'http://h', models: [{id: 'm', maxTokens: 0x10, cost: {input: .5, output: +1}}]}}},}\r\n", "")
	f.Fuzz(func(t *testing.T, settings, variables string) {
		if strings.ContainsAny(settings, `\~`) || strings.Contains(settings, `"/`) || strings.Contains(settings, `'/`) || strings.Contains(settings, "..") {
			t.Skip("it could name a file outside its home")
		}
		m := newMove(t, settings)
		m.write(m.theirs(".env"), variables)
		source, err := openclaw.Open(m.options.From)
		if err != nil {
			return
		}
		defer source.Close()

		p, err := newPlan(source, m.options)
		if err != nil {
			return
		}
		for _, a := range p.proposed.Agents {
			require.NotEqual(t, "full", string(a.Access))
		}
		for _, c := range p.proposed.Channels {
			require.Empty(t, c.Role)
			require.NotEmpty(t, c.Groups)
			require.NotContains(t, c.Owners, anyone)
		}
	})
}

// Whatever the events, each call that the model reads is followed by its one result.
func FuzzHistory(f *testing.F) {
	f.Add(`[{"id":"a","type":"message","message":{"role":"user","content":"q"}},
		{"id":"b","type":"message","message":{"role":"assistant","content":[{"type":"toolCall","id":"c"},{"type":"toolCall","id":"d"}]}},
		{"id":"c","type":"message","message":{"role":"toolResult","toolCallId":"c"}},{"id":"d","type":"custom_message","content":"x"},
		{"id":"e","type":"compaction","firstKeptEntryId":"c"},{"id":"f","type":"reset","firstKeptEntryId":"d"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		var events []openclaw.Event
		if json.Unmarshal([]byte(text), &events) != nil {
			return
		}
		window := make([]*openclaw.Event, len(events))
		for i := range events {
			window[i] = &events[i]
		}
		h := &history{images: map[*agent.Image][]byte{}, losses: &losses{}, zone: time.UTC, blank: blanker(nil)}
		h.read(openclaw.Transcript{Windows: [][]*openclaw.Event{window}})

		var read agent.History
		for _, entry := range append(h.Entries[h.Base:], agent.Entry{Speaker: agent.User, Parts: agent.Text("next")}) {
			read.Add(entry)
		}
		requirePaired(t, text, read.Messages())
	})
}

// Whatever a job says, it is left out, or is stored paused and with the interval that it had.
func FuzzJobs(f *testing.F) {
	f.Add(`{"name":"a","schedule":{"kind":"every","everyMs":60000,"anchorMs":5},"payload":{"kind":"agentTurn","message":"m","timeoutSeconds":9},
		"delivery":{"channel":"telegram","to":"-5:topic:3","threadId":4}}`)
	f.Add(`{"name":"b","schedule":{"kind":"cron","expr":"0 9 * * 1","tz":"Asia/Shanghai"},"payload":{"kind":"command","argv":["it's"],"cwd":"/","input":"$x"}}`)
	f.Add(`{"name":"c","schedule":{"kind":"at","at":"2030-01-01T00:00:00Z"},"payload":{"kind":"systemEvent","text":"t"}}`)
	f.Add(`{"name":"d","schedule":{"kind":"every","everyMs":18446744133710},"payload":{"kind":"agentTurn","message":"m"}}`)
	f.Add(`{"name":"e","schedule":{"kind":"every","everyMs":60000,"anchorMs":900000000000000},"payload":{"kind":"agentTurn","message":"m"}}`)
	f.Add(`{"name":"f","schedule":{"kind":"at","at":"9999-12-31T23:00:00-12:00"},"payload":{"kind":"systemEvent","text":"t"}}`)
	var p *plan
	f.Fuzz(func(t *testing.T, text string) {
		if p == nil {
			m := newMove(t, `{channels: {telegram: {botToken: "1:a", allowFrom: [7]}}, commands: {ownerAllowFrom: [7]}}`)
			source, err := openclaw.Open(m.options.From)
			require.NoError(t, err)
			p, err = newPlan(source, m.options)
			require.NoError(t, err)
		}
		var job openclaw.Job
		if json.Unmarshal([]byte(text), &job) != nil {
			return
		}
		commit, _, err := p.jobCommit(job, "id")
		if err != nil {
			return
		}

		var stored struct {
			Job struct {
				Paused   string
				Schedule struct{ Every string }
			}
		}
		require.NoError(t, json.Unmarshal(commit.Snapshot, &stored, json.MatchCaseInsensitiveNames(true)))
		require.NotEmpty(t, stored.Job.Paused)
		if job.Schedule.Kind == "every" {
			every, err := time.ParseDuration(stored.Job.Schedule.Every)
			require.NoError(t, err)
			require.Equal(t, job.Schedule.EveryMS, every.Milliseconds())
		}
	})
}
