package clustertest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
)

func answersTurns(w *world) {
	name := w.sessionOn(w.nodes[0], "turns")
	for i, n := range w.nodes {
		here, there, text := w.operator(n), w.operator(w.nodes[(i+1)%3]), "by way of "+n.name
		turn := here.with("Idempotency-Key", text).send(name, text)
		require.Equal(w, turn.Turn, there.with("Idempotency-Key", text).send(name, text).Turn)
		require.Contains(w, there.finish(turn).Text, text)
		require.Equal(w, turn.Turn, get[api.Turn](there, "/receipts/"+text).Turn)
		require.Equal(w, 1, w.asked(text))

		alone := "standing alone at " + n.name
		first := await(w, here.with("Idempotency-Key", alone).complete("", alone, false))
		require.Contains(w, first.body, alone)
		require.Equal(w, http.StatusOK, await(w, there.with("Idempotency-Key", alone).complete("", alone, false)).status)
		require.Equal(w, 1, w.asked(alone))
		require.Contains(w, await(w, here.complete(name, "streamed", true)).body, "[DONE]")
	}

	far := w.operator(w.nodes[1])
	require.Len(w, get[api.EntryPage](far, fmt.Sprintf("/sessions/%s/entries", name)).Entries, 12)
	far.must("DELETE /api/v1/sessions/"+string(name), "")
	far.at(w.nodes[2]).refused(http.StatusNotFound, "not_found", "GET /api/v1/sessions/"+string(name), "")
}

func streamsDrafts(w *world) {
	_, admin := w.host(w.nodes[0], "drafting", "")
	name := w.sessionOn(w.nodes[0], "drafts")
	for gate, who := range map[string]caller{"own-drafts": w.operator(w.nodes[0]), "hosted-drafts": admin} {
		var watchers []*watcher
		for _, n := range w.nodes {
			watchers = append(watchers, who.at(n).follow(name))
		}
		who.say(name, "Hello") // By its end every watcher is known where the session runs.
		for _, v := range watchers {
			v.awaitEnd()
		}

		streamed := who.at(w.nodes[1]).complete(name, "HOLD "+gate, true)
		for _, v := range watchers {
			v.awaitDraft(drafted)
		}
		w.gate(gate).open()
		for _, v := range watchers {
			v.awaitEnd()
		}
		require.Contains(w, await(w, streamed).body, "thought")
	}
}

func decidesApprovals(w *world) {
	name := session.Name(w.nameOn(w.nodes[0], "careful:api:asking"))
	turn := w.operator(w.nodes[1]).send(name, `CALL write {"path":"approved.txt","content":"yes"}`)
	far := w.operator(w.nodes[2])
	var waiting []session.Approval
	w.eventually("the call waits", func() bool {
		waiting = get[api.ApprovalList](far, "/approvals").Approvals
		return len(waiting) > 0
	})
	far.must("POST /api/v1/approvals/"+waiting[0].ID+"/approve", "")
	far.at(w.nodes[1]).refused(http.StatusConflict, "approval_closed", "POST /api/v1/approvals/"+waiting[0].ID+"/deny", "")
	require.Equal(w, agent.TurnAnswered, far.finish(turn).Status)
	require.Equal(w, "yes", far.must("GET /api/v1/workspaces/careful/files/approved.txt", ""))
}

func searches(w *world) {
	for i, n := range w.nodes {
		w.operator(n).say(w.sessionOn(n, "found"), "关于 aardvarks")
		for _, other := range w.nodes {
			w.eventually("the session is found", func() bool { return get[api.SessionPage](w.operator(other), "/sessions?q=aardvarks").Total == i+1 })
		}
	}
}

func storesAttachments(w *world) {
	name, data := w.sessionOn(w.nodes[0], "attached"), strings.Repeat("a line of the file\n", 5000)
	body := fmt.Sprintf(`{"text":"Keep it","attachments":[{"name":"long.txt","data":%q}]}`, base64.StdEncoding.EncodeToString([]byte(data)))
	require.Equal(w, agent.TurnAnswered, call[api.Turn](w.operator(w.nodes[1]), messagesOf(name)+"?wait=50", body).Status)

	far := w.operator(w.nodes[2])
	first := get[api.EntryPage](far, fmt.Sprintf("/sessions/%s/entries", name)).Entries[0]
	require.True(w, data == far.must(fmt.Sprintf("GET /api/v1/sessions/%s/entries/1/blobs/%s", name, first.Attachments[0].Blob), ""))
}

// taskOf waits for the task of a session to be in a state.
func (c caller) taskOf(name session.Name, state task.State) (found task.Task) {
	c.world.eventually("the task is "+string(state), func() bool {
		tasks := get[api.TaskPage](c, "/tasks?limit=1000").Tasks
		i := slices.IndexFunc(tasks, func(t task.Task) bool { return t.Owner.Name == string(name) && t.State == state })
		if i >= 0 {
			found = tasks[i]
		}
		return i >= 0
	})
	return found
}

func runsCommands(w *world) {
	away := w.besides(w.holder("default"))
	name, far := w.sessionOn(away[0], "commands"), w.operator(away[1])
	far.say(name, `CALL exec {"command":"sleep 50","background":true}`)
	far.must("POST /api/v1/tasks/"+far.taskOf(name, task.Running).ID+"/cancel", "")
	far.taskOf(name, task.Cancelled)

	name = w.sessionOn(away[0], "more-commands")
	far.say(name, `CALL exec {"command":"sleep 0.3; echo the-$((6*7))-is-out","background":true}`)
	far.taskOf(name, task.Succeeded)
	w.eventually("its session hears of it", func() bool { return w.asked("the-42-is-out") > 0 })
}

func runsSubagents(w *world) {
	for _, n := range w.nodes {
		name, far := w.sessionOn(n, "parent"), w.operator(w.besides(n)[0])
		far.say(name, `CALL sessions_spawn {"task":"Count the geese"}`)
		require.Contains(w, far.taskOf(name, task.Succeeded).Summary, "HEARD")
		w.eventually("the parent has the result", func() bool {
			entries := get[api.EntryPage](far, fmt.Sprintf("/sessions/%s/entries", name)).Entries
			last := entries[len(entries)-1]
			return last.Speaker == agent.Assistant && strings.Contains(last.Text(), "geese")
		})
	}
}

func servesAProgram(w *world) {
	hosted, _ := w.host(w.nodes[0], "embedded", "")
	for _, tenant := range []string{"default", hosted} {
		key := string(w.sessionOn(w.nodes[0], "program"))
		turn, err := w.nodes[1].In(tenant).Submit(w.Context(), holdfast.Message{Session: key, Text: "From a program"})
		require.NoError(w, err)
		result, err := turn.Wait(w.Context())
		require.NoError(w, err)
		require.Contains(w, result.Text, "From a program")

		for event, err := range w.nodes[2].In(tenant).Subscribe(w.Context(), key, 1) {
			require.NoError(w, err)
			require.Equal(w, result.Text, event.Entry.Text())
			break
		}
	}
}
