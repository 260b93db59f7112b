package scenario

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// longSession starts a gateway on which ann's transcript takes more than one commit to delete.
func (w *world) longSession() (entries int) {
	entries = persistence.CommitWritesMax/4 + 10
	w.tamper(annsSession, func(_ persistence.Claim, c *persistence.Commit) {
		c.Snapshot = actors.Encode(struct {
			Created    time.Time
			Base, Last int
		}{time.Now(), entries - 1, entries})
		for seq := uint64(1); seq <= uint64(entries); seq++ {
			entry := agent.Entry{Seq: seq, Speaker: agent.Note, Parts: agent.Text("bygone")}
			c.Put = append(c.Put, persistence.Record{Key: persistence.NewKey("entry", annsSession.Name, persistence.Number(seq)), Value: actors.Encode(entry)})
		}
	})
	w.start()
	return entries
}

func (w *world) storedEntries() []persistence.Record {
	records, err := w.stored.Scan(w.Context(), persistence.DefaultTenant, persistence.Range{Prefix: persistence.NewKey("entry")})
	require.NoError(w, err)
	return records
}

func TestALongSessionIsDeletedWhollyOrNotAtAllAndANewMessageIsKept(t *testing.T) {
	sweep(t, 8, func(w *world) (func() error, func(error)) {
		entries := w.longSession()
		act := func() (err error) {
			if w.deleteSession(annsSession.Name).status() != http.StatusNoContent {
				err = errors.New("not acknowledged")
			}
			w.chat.say("ann", "job-a")
			return err
		}
		return act, func(err error) {
			w.pass(time.Minute)
			w.auditChat("ann", "done-a")
			old := 0
			for _, record := range w.storedEntries() {
				old += strings.Count(string(record.Value), "bygone")
			}
			require.True(w, old == 0 || old == entries && err != nil, "%d old entries are left", old)
			require.Equal(w, old > 0, strings.Contains(w.model.newest().text(), "bygone"))
		}
	})
}

func TestAMessageThatComesDuringADeletionBeginsANewConversation(t *testing.T) {
	scenario(t, func(w *world) {
		w.longSession()
		synced := make(chan struct{})
		w.disk.commit.set(func(c *persistence.Commit) fate {
			if c.Actor == annsSession {
				<-synced
			}
			return applied
		})
		deletion := w.deleteSession(annsSession.Name)
		w.chat.say("ann", "job-a")
		close(synced)
		synctest.Wait()

		require.Equal(w, http.StatusNoContent, deletion.status())
		require.Equal(w, []string{"done-a"}, w.chat.shows("ann"))
		require.Len(w, w.storedEntries(), 2)
		w.requireSoundSessions()
		require.NotContains(w, w.model.newest().text(), "bygone")
	})
}

func TestABusySessionIsNotDeleted(t *testing.T) {
	scenario(t, func(w *world) {
		open := w.model.gate()
		w.start()
		w.send("s", "job-a")
		require.Equal(w, http.StatusConflict, w.deleteSession("s").status())
		open()
		require.Len(w, w.transcript("s"), 2)
	})
}

func TestAFollowerOfADeletedSessionMissesNothingOfTheNext(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		w.send("s", "job-a")
		stream := w.request(http.MethodGet, api.Prefix+"/sessions/s/events", "")
		w.deleteSession("s")
		w.send("s", "job-b")
		require.Contains(w, stream.body(), "done-b")
	})
}

func TestDeletingASessionTwiceAtOnceMakesRoomForOne(t *testing.T) {
	scenario(t, func(w *world) {
		w.host(lodger(config.Quotas{Sessions: 2}))
		w.fill(acme, "s", 2)
		synced := make(chan struct{})
		w.disk.commit.set(func(c *persistence.Commit) fate {
			if c.Actor.Kind == "session" {
				<-synced
			}
			return applied
		})
		w.deleteSession("s0")
		w.deleteSession("s0")
		close(synced)
		synctest.Wait()

		w.fill(acme, "new", 1)
		require.Error(w, w.submit(acme, "more", "job-a"))
	})
}
