package importer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/models/anthropic"
	"github.com/holdfast-gateway/holdfast/agent/models/openai"
	"github.com/holdfast-gateway/holdfast/agent/models/responses"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// context returns the messages that the model would read of a session.
func (m *move) context(name string, more ...agent.Entry) []*agent.Message {
	var state struct{ Base int }
	_, err := actors.Read(m.Context(), m.store, tenant, persistence.SnapshotKey(session.KindName, name), &state)
	require.NoError(m, err)
	var history agent.History
	for _, entry := range append(m.entries(name)[state.Base:], more...) {
		history.Add(entry)
	}
	return history.Messages()
}

func (m *move) contextTexts(name string) (texts []string) {
	for _, message := range m.context(name) {
		texts = append(texts, message.Text())
	}
	return texts
}

func randomEvents(dice *rand.Rand) (events []string) {
	for i := range 30 {
		call, earlier := fmt.Sprintf("functions.read:%d|%s", dice.IntN(2), strings.Repeat("x", 60)), fmt.Sprint("e", dice.IntN(i+1))
		bodies := []string{
			`"type":"message","message":{"role":"user","content":"问 \ud83d"}`,
			`"type":"message","message":{"role":"user","content":[{"type":"text","text":" "},{"type":"image","data":"broken"}]}`,
			`"type":"message","message":{"role":"assistant","content":[{"type":"text","text":"answer"}]}`,
			`"type":"message","message":{"role":"assistant","content":[{"type":"thinking","thinking":"hm"}],"stopReason":"aborted"}`,
			`"type":"message","message":{"role":"assistant","provider":"openclaw","content":"mirror"}`,
			`"type":"message","message":{"role":"assistant","provider":"p","model":"m","content":[
				{"type":"toolCall","id":"` + call + `","name":"a.b c","arguments":"half"},{"type":"toolCall","id":"` + call + `"}]}`,
			`"type":"message","message":{"role":"assistant","provider":"p","model":"m","content":[{"type":"toolCall","id":"` + call + `","name":"read","arguments":{}}]}`,
			`"type":"message","message":{"role":"toolResult","toolCallId":"` + call + `","content":[]}`,
			`"type":"message","message":{"role":"toolResult","toolCallId":"` + call + `","content":"result","isError":true}`,
			`"type":"custom_message","content":"aside"`,
			`"type":"compaction","summary":"notes","firstKeptEntryId":"` + earlier + `"`,
			`"type":"reset","firstKeptEntryId":"` + earlier + `"`,
		}
		events = append(events, fmt.Sprintf(`{"id":"e%d",%s}`, i, bodies[dice.IntN(len(bodies))]))
	}
	return events
}

func TestEveryImportedTranscriptIsAValidRequestForEveryProvider(t *testing.T) {
	race.SkipBulk(t)
	m := newRealMove(t)
	names := []string{ownersChat, "main:telegram:1002", "main:telegram:-1005000:7"}
	for seed := range uint64(40) {
		m.addSession(fmt.Sprint("seed", seed), randomEvents(rand.New(rand.NewPCG(seed, 0)))...)
		names = append(names, fmt.Sprint("main:api:openclaw-seed", seed))
	}
	m.run()

	model := holdfasttest.NewModel(func(*holdfasttest.ModelRequest) holdfasttest.ModelReply { return holdfasttest.ModelReply{Text: "ok"} })
	server := httptest.NewServer(model)
	defer server.Close()
	for _, create := range []func(string, config.Provider) (agent.Provider, error){openai.New, responses.New, anthropic.New} {
		provider, err := create("p", config.Provider{BaseURL: server.URL, APIKey: "key"})
		require.NoError(t, err)
		for _, name := range names {
			request := agent.Request{
				Model: "m", System: "Be brief.", Tools: []agent.ToolSpec{{Name: "ls", Description: "Lists."}},
				Messages: m.context(name, agent.Entry{Speaker: agent.User, Parts: agent.Text("next")}),
				Blob:     func(ctx context.Context, id persistence.BlobID) ([]byte, error) { return m.store.Blob(ctx, tenant, id) },
			}
			requirePaired(t, name, request.Messages)
			_, err := provider.Complete(t.Context(), &request, func(string) {})
			require.NoError(t, err, name)
		}
	}
	require.Empty(t, model.Refusals())
	require.Len(t, model.Requests(), 3*len(names))
}

// requirePaired holds before a provider has mended anything.
func requirePaired(t *testing.T, name string, messages []*agent.Message) {
	open := map[string]bool{}
	for _, message := range messages {
		if message.Speaker == agent.ToolResult {
			require.True(t, open[message.CallID], name)
			delete(open, message.CallID)
			continue
		}
		require.Empty(t, open, name)
		for _, call := range message.Calls {
			open[call.ID] = true
		}
	}
}

func TestOnlyTheActiveBranchIsImported(t *testing.T) {
	m := newRealMove(t)
	node := func(id, parent, role string) string {
		return fmt.Sprintf(`{"type":"message","id":%q,"parentId":%s,"message":{"role":%q,"content":%[1]q}}`, id, parent, role)
	}
	m.addSession("tree", node("a", "null", "user"), node("b", `"a"`, "assistant"), node("c", `"b"`, "user"), node("d", `"c"`, "assistant"),
		`{"type":"leaf","id":"rewind","parentId":"d","targetId":"b"}`, node("e", `"rewind"`, "user"), node("f", `"e"`, "assistant"), node("g", `"e"`, "assistant"))

	require.Contains(t, m.run().leftText(), "messages on abandoned branches (3)")
	require.Equal(t, []string{"a", "b", "e", "g"}, m.contextTexts("main:api:openclaw-tree"))
}

func TestAnUnansweredRequestIsClosedAndSecretsAreBlanked(t *testing.T) {
	m := newRealMove(t)
	m.addSession("open", said("user", "Pay with placeholder-model-key"))
	m.run()

	texts := m.contextTexts("main:api:openclaw-open")
	require.Equal(t, "Pay with [secret]", texts[0])
	require.Contains(t, texts[1], "Do not take it up again unless asked.")
}

func TestAnEarlierConversationComesFromColdStorage(t *testing.T) {
	m := newRealMove(t)
	m.addSession("daily", said("user", "today"), said("assistant", "yes"))
	event, err := json.Marshal(said("user", "yesterday"))
	require.NoError(t, err)
	packed := zstd.EncodeTo(nil, fmt.Appendf(nil, "{\"kind\":\"header\"}\n{\"kind\":\"event\",\"row\":{\"event_json\":%s,\"created_at\":1}}\n", event))
	m.sql(agentFile, fmt.Sprintf(`INSERT INTO session_windows (session_id, session_key, created_at, updated_at) VALUES ('old', 'agent:main:daily', 0, 0);
		INSERT INTO session_transcript_cold_archives VALUES ('old', 'g', 'old.jsonl.zst', '%x', 1, 1, 1, 1, 1, 'file', NULL)`, sha256.Sum256(packed)))

	m.write(m.theirs("agents/main/sessions/cold/old.jsonl.zst"), string(packed[1:]))
	_, err = Run(t.Context(), m.options)
	require.ErrorIs(t, err, openclaw.ErrDamaged)

	m.write(m.theirs("agents/main/sessions/cold/old.jsonl.zst"), string(packed))
	m.run()
	require.Equal(t, "yesterday", m.entries("main:api:openclaw-daily")[0].Text())
	require.Equal(t, []string{"today", "yes"}, m.contextTexts("main:api:openclaw-daily"))
}

func TestARepeatAddsOnlyWhatOpenClawHasSaidSince(t *testing.T) {
	m := newRealMove(t)
	m.addSession("notes", said("user", "a"), said("assistant", "b"))
	m.run()
	m.addSession("notes", said("user", "c"), said("assistant", "d"))

	require.Equal(t, 2, m.run().Entries)
	require.Equal(t, []string{"a", "b", "c", "d"}, m.contextTexts("main:api:openclaw-notes"))
}

func TestSecretsThatAreNotCarriedAreBlankedToo(t *testing.T) {
	m := newRealMove(t)
	m.write(m.theirs(".env"), "SCRIPTED_KEY=placeholder-model-key\nOTHER_TOKEN=placeholder-model-key-2\nCITY=Llanfairpwllgwyngyll")
	m.addSession("leak", said("user", "placeholder-gateway-token placeholder-wiki-token placeholder-model-key-2 Llanfairpwllgwyngyll"))
	m.run()

	require.Equal(t, "[secret] [secret] [secret] Llanfairpwllgwyngyll", m.contextTexts("main:api:openclaw-leak")[0])
}

func TestASecretIsBlankedAsJSONSpellsItInACall(t *testing.T) {
	m := newRealMove(t)
	m.write(m.theirs(".env"), "SCRIPTED_KEY=placeholder-model-key\n"+`DB_PASSWORD='place"holder\password'`)
	m.addSession("leak", said("user", "log in"),
		`{"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","id":"c","name":"exec","arguments":{"command":"db place\"holder\\password"}}]}}`)
	m.run()

	require.JSONEq(t, `{"command":"db [secret]"}`, m.entries("main:api:openclaw-leak")[1].Calls[0].Arguments)
}

func TestAnEventOfAnUnknownFormKeepsItsTextAndStopsNothing(t *testing.T) {
	m := newRealMove(t)
	m.addSession("odd", `{"type":"message","message":{"role":"user","__openclaw":{"senderId":7},
		"content":[{"type":"resource","data":{"a":1}},{"type":"text","text":"question"}]}}`,
		`{"type":"custom_message","content":{"card":1}}`, said("assistant", "answer"))

	require.Contains(t, m.run().leftText(), "other parts of transcripts (2)")
	require.Equal(t, []string{"question", "answer"}, m.contextTexts("main:api:openclaw-odd"))
}
