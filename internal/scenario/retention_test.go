package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// storedText returns the values of all the operator's records of some sorts.
func (w *world) storedText(sorts ...string) string {
	var text strings.Builder
	for _, sort := range sorts {
		records, err := w.stored.Scan(w.Context(), persistence.DefaultTenant, persistence.Range{Prefix: persistence.NewKey(sort)})
		require.NoError(w, err)
		for _, record := range records {
			text.Write(record.Value)
		}
	}
	return text.String()
}

func (w *world) requireSoundSessions() {
	var survey session.Survey
	for entry, err := range w.stored.Dump(w.Context(), persistence.DefaultTenant) {
		require.NoError(w, err)
		survey.Take(entry)
	}
	require.Empty(w, survey.Result().Broken)
}

func TestRetentionRemovesOnlyOldEntriesThatTheModelNoLongerReads(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Retention.Transcripts = time.Hour
		w.start()
		w.send("busy", "job-old")
		w.send("idle", "job-idle")
		w.send("long", "job-read")
		w.pass(40 * time.Minute)
		for _, text := range []string{"job-young", "/new", "job-now"} {
			w.send("busy", text)
		}
		w.send("long", "job-more")
		require.Contains(w, w.storedText("entry"), "job-idle")

		w.pass(30 * time.Minute)
		stored := w.storedText("entry")
		for _, gone := range []string{"job-old", "done-old", "job-idle"} {
			require.NotContains(w, stored, gone)
		}
		for _, kept := range []string{"job-young", "job-now", "job-read"} {
			require.Contains(w, stored, kept)
		}
		require.Equal(w, http.StatusNotFound, w.request(http.MethodGet, api.Prefix+"/sessions/idle", "").status())
		require.Equal(w, "job-young", w.transcript("busy")[0].Text())
		w.requireSoundSessions()

		w.crashAndRestart()
		w.send("busy", "job-last")
		require.Contains(w, w.storedText("entry"), "done-last")
		require.Contains(w, w.model.newest().text(), "job-now")
	})
}

func TestRetentionLeavesASessionThatHasWork(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Retention.Transcripts = time.Minute
		open := w.model.gate()
		w.start()
		w.chat.say("ann", "job-a")
		w.pass(2 * time.Minute)
		require.Contains(w, w.storedText("entry"), "job-a")
		open()
		w.auditChat("ann", "done-a")
	})
}

func TestRetentionRemovesTheBlobsThatNothingNames(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		blob, err := w.stored.PutBlob(w.Context(), persistence.DefaultTenant, []byte("a picture"))
		require.NoError(w, err)
		w.pass(2 * time.Hour)
		_, err = w.stored.Blob(w.Context(), persistence.DefaultTenant, blob)
		require.NoError(w, err, "nothing goes by default")

		w.config.Retention.Transcripts = time.Hour
		require.NoError(w, w.reload())
		w.pass(time.Minute)
		_, err = w.stored.Blob(w.Context(), persistence.DefaultTenant, blob)
		require.ErrorIs(w, err, persistence.ErrNoBlob)
	})
}

func TestARepeatIsRecognisedAfterItsRecordsHaveGone(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Retention = config.Retention{Records: time.Minute}
		w.start()
		w.chat.say("ann", "job-a+look")
		w.complete("job-b", `,"user":"u"`, "Idempotency-Key", "k")
		for _, sort := range []string{"turn", "receipt", "audit"} {
			require.NotEmpty(w, w.storedText(sort), sort)
		}

		w.pass(2 * time.Minute)
		require.Empty(w, w.storedText("turn", "receipt", "audit"))
		require.NotEmpty(w, w.storedText("seen"))
		require.Equal(w, http.StatusNotFound, w.complete("job-b", `,"user":"u"`, "Idempotency-Key", "k").status())
		require.Len(w, w.endings("u"), 1, "a repeat whose result has gone is not run again")
	})
}

func TestNoFaultDuringAnExpiryHarmsTheConversation(t *testing.T) {
	sweep(t, 8, func(w *world) (func() error, func(error)) {
		w.config.Retention.Transcripts = time.Hour
		w.longSession() // Its entries have no time, so all are old.
		act := func() error {
			w.chat.say("ann", "job-a")
			return nil
		}
		return act, func(error) {
			w.pass(time.Minute)
			w.auditChat("ann", "done-a")
			require.Equal(w, 1, strings.Count(w.storedText("entry"), "bygone"), "the one that the model reads")
			w.requireSoundSessions()
		}
	})
}

func TestNoFaultWhileAnIdleSessionExpiresLeavesAPartOfIt(t *testing.T) {
	sweep(t, 8, func(w *world) (func() error, func(error)) {
		w.config.Retention.Transcripts = time.Minute
		w.start()
		w.send("idle", "job-idle")
		act := func() error {
			w.pass(2 * time.Minute)
			return nil
		}
		return act, func(error) {
			w.pass(time.Minute)
			require.Empty(w, w.storedText("entry"))
			require.Empty(w, get[api.SessionPage](w, "/sessions").Sessions)
		}
	})
}

func TestAnUnreadableEntryKeepsOnlyItsOwnSessionFromExpiring(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Retention.Transcripts = time.Minute
		w.tamper(annsSession, func(_ persistence.Claim, c *persistence.Commit) {
			c.Snapshot = []byte(`{"base":2,"last":3}`)
			c.Put = []persistence.Record{{Key: persistence.NewKey("entry", annsSession.Name, persistence.Number(1)), Value: []byte("torn")}}
		})
		w.start()
		w.send("idle", "job-idle")
		blob, err := w.stored.PutBlob(w.Context(), persistence.DefaultTenant, []byte("a picture"))
		require.NoError(w, err)

		w.pass(2 * time.Hour)
		require.Equal(w, "torn", w.storedText("entry"))
		_, err = w.stored.Blob(w.Context(), persistence.DefaultTenant, blob)
		require.ErrorIs(w, err, persistence.ErrNoBlob)
	})
}

func TestRetentionLeavesAChatInWhichAJobWaitsForAnApproval(t *testing.T) {
	scenario(t, func(w *world) {
		w.config.Retention.Transcripts = time.Minute
		w.askBeforeActing()
		w.start()
		w.schedule(`"at":"10s","message":"job-a+act","timeout":"1h"`)
		w.pass(5 * time.Minute)

		asked := get[api.ApprovalList](w, "/approvals").Approvals
		require.Len(w, asked, 1)
		w.chat.say("ann", "/approve "+asked[0].ID)
		require.Len(w, w.chat.having("ann", "done-a"), 1)
	})
}
