package importer

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

func TestTheSharedMainSessionGoesToTheOwnerAlone(t *testing.T) {
	m := newRealMove(t)
	cfg, report := m.settings()

	require.Equal(t, []string{"1001"}, cfg.Channels["telegram"].Owners)
	require.Equal(t, []string{"telegram:1002 member"}, m.paired())
	require.Equal(t, []string{"-1005000=1001", "-1005000=1002"}, cfg.Channels["telegram"].Groups)
	require.Equal(t, Tally{New: 3}, report.Sessions)
	require.Regexp(t, `say:first.*say:member 你好.*say:last`, m.transcript(ownersChat))
	require.Equal(t, []string{"say:private", "Answer member."}, texts(m.entries("main:telegram:1002")))
	require.Contains(t, report.leftText(), "open pairing requests (1)")
}

func texts(entries []agent.Entry) (all []string) {
	for _, entry := range entries {
		all = append(all, entry.Text())
	}
	return all
}

func TestWithNoOwnerTheMainSessionGoesToNoChat(t *testing.T) {
	m := newRealMove(t)
	m.edit(m.theirs("openclaw.json"), "telegram:1001", "discord:1001")

	require.Contains(t, m.run().leftText(), "only owners can read it, as main:api:openclaw-main")
	require.Contains(t, m.transcript("main:api:openclaw-main"), "say:first")
	require.Empty(t, m.entries(ownersChat))
	require.Equal(t, []string{"telegram:1001 member", "telegram:1002 member"}, m.paired())
}

func TestBeingFirstToPairMakesNoOwnerWhereThereWasOne(t *testing.T) {
	m := newMove(t, `{commands: {ownerAllowFrom: ["whatsapp:+1555"]}, channels: {telegram: {botToken: "1:a"}}}`)
	m.run()
	type host struct {
		EverPaired bool `json:"ever_paired"`
	}
	require.Equal(t, []host{{true}}, stored[host](m, persistence.SnapshotsKey(channels.KindName)))
}

func TestTheModelReadsFromTheLastSummaryOrReset(t *testing.T) {
	m := newRealMove(t)
	m.run()

	read := m.contextTexts(ownersChat)
	require.Contains(t, read[0], "They spoke of a blue kettle.")
	require.NotContains(t, strings.Join(read, "\n"), "say:first")
	require.Contains(t, read, "The kettle is blue.\n")
	require.Regexp(t, `"outcome":"failed".*"image":\{"blob":"\w+","media_type":"image/png"`, m.transcript(ownersChat))

	const topic = "main:telegram:-1005000:7"
	require.Contains(t, m.transcript(topic), "say:forgotten")
	require.Len(t, m.contextTexts(topic), 2)
	require.Contains(t, m.contextTexts(topic)[0], `from "成员"] say:topic`)
}

func TestAChatThatHasItsOwnConversationKeepsIt(t *testing.T) {
	m := newRealMove(t)
	own := session.Past{Entries: []agent.Entry{{Seq: 1, Speaker: agent.User, Parts: agent.Text("mine")}}}
	require.NoError(t, ledger{m.store}.change(t.Context(), session.KindName, ownersChat, func(claim persistence.Claim) (persistence.Commit, error) {
		commit, _, err := own.Extend(ownersChat, claim, 0)
		return commit, err
	}))

	m.run()
	require.Equal(t, []string{"mine"}, texts(m.entries(ownersChat)))
	require.Contains(t, m.transcript("main:api:openclaw-main"), "say:last")
	require.Equal(t, Tally{Earlier: 3}, m.run().Sessions)
}

func TestJobsArrivePausedWithTheirSchedulesAndChats(t *testing.T) {
	m := newRealMove(t)
	m.run()

	jobs := m.jobs()
	require.Len(t, jobs, 4)
	for _, job := range jobs {
		require.NotEmpty(t, job.Paused)
	}
	due, err := m.store.Unfinished(t.Context(), time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC))
	require.NoError(t, err)
	require.Empty(t, due)

	require.Equal(t, `cron "0 7 * * 1-5" in Europe/Berlin`, jobs["Morning brief"].Schedule.String())
	require.Equal(t, &delivery.Route{Channel: "telegram", Chat: "-1005000", Thread: "7"}, jobs["Morning brief"].Origin.Route)
	require.Empty(t, jobs["Morning brief"].Origin.Confidant, "a group gets no private notes")
	require.Equal(t, "提醒我浇花", jobs["Water the plants"].Message)
	require.Equal(t, session.Name(ownersChat), jobs["Water the plants"].Session)
	require.Equal(t, "sh -lc 'df -h | head -1'", jobs["Disk check"].Command)
	require.Nil(t, jobs["Disk check"].Origin.Route)
	require.Equal(t, time.Date(2031, 3, 1, 9, 0, 0, 0, time.UTC), jobs["Renewal"].Schedule.At)
}

func TestAJobThatWouldDoMoreThanItDidIsListedInstead(t *testing.T) {
	m := newRealMove(t)
	m.options.Now = m.options.Now.AddDate(10, 0, 0)
	m.sql(stateFile, `
		UPDATE cron_jobs SET job_json = json_set(job_json, '$.payload.toolsAllow', json('["read"]'), '$.payload.toolsAllowIsDefault', json('false')) WHERE name = 'Morning brief';
		UPDATE cron_jobs SET job_json = json_set(job_json, '$.trigger', json('{"script": "x"}')) WHERE name = 'Disk check';
		UPDATE cron_jobs SET job_json = json_set(job_json, '$.createdActor.id', '1002') WHERE name = 'Water the plants';
		INSERT INTO cron_job_scratch SELECT store_key, job_id, '- Check the mail.', 1, NULL, 1 FROM cron_jobs WHERE payload_kind = 'heartbeat'`)

	left := m.run().leftText()
	require.Contains(t, left, `"Morning brief": it is not imported: it had only some tools`)
	require.Contains(t, left, `"Disk check": it is not imported: a script decided`)
	require.Regexp(t, `"Renewal": it is not imported: .*it is in the past`, left)
	require.Contains(t, left, `"Water the plants": it is not imported: whoever made it`)
	require.Len(t, m.jobs(), 1)
	require.Contains(t, m.jobs()["heartbeat-main"].Message, "- Check the mail.")
}

func TestUnfinishedWorkAndOtherFoldersAreListed(t *testing.T) {
	m := newRealMove(t)
	m.sql(stateFile, `CREATE TABLE delivery_queue_entries (status); INSERT INTO delivery_queue_entries VALUES ('pending'), ('failed');
		CREATE TABLE channel_ingress_events (status); INSERT INTO channel_ingress_events VALUES ('pending'), ('claimed'), ('completed');
		UPDATE cron_jobs SET job_json = json_remove(job_json, '$.schedule.tz')`)
	m.sql(agentFile, `UPDATE session_nodes SET entry_json = json_set(entry_json, '$.modelOverride', 'm')`)
	m.write(m.theirs("hooks/mine/HOOK.md"), "")
	m.edit(m.theirs("openclaw.json"), `"skipBootstrap": true`, `"userTimezone": "Asia/Shanghai"`)

	left := m.run().leftText()
	for _, what := range []string{
		"yet to send (1)", "yet to take up (2)", "choices of a model (3)", "hooks: this folder is not copied",
		`"Morning brief": it went by the clock of OpenClaw's machine, and now goes by Asia/Shanghai`,
	} {
		require.Contains(t, left, what)
	}
}

func TestOfTwoSessionsWithOneChatTheLastUsedGetsIt(t *testing.T) {
	m := newRealMove(t)
	m.addSession("telegram:direct:1001", said("user", "older"), said("assistant", "yes"))
	m.sql(agentFile, `UPDATE session_windows SET primary_conversation_id = (SELECT conversation_id FROM conversations WHERE peer_id = '1001')
		WHERE session_key LIKE '%:direct:1001'`)
	m.run()
	require.Contains(t, m.transcript(ownersChat), "say:last")
	require.Contains(t, m.transcript("main:api:openclaw-telegram:direct:1001"), "older")

	m.store = memory.New()
	m.sql(agentFile, `UPDATE session_nodes SET updated_at = 1e13 WHERE session_key LIKE '%:direct:1001'`)
	m.run()
	require.Contains(t, m.transcript(ownersChat), "older")
	require.Contains(t, m.transcript("main:api:openclaw-main"), "say:last")
}
