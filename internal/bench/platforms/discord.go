package platforms

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
)

const (
	discordBot     = 900_000_000_000_000_001
	discordEpochMS = 1420070400000

	discordHeartbeat, discordIdentify = 1, 2
)

// discord gives a person and their direct chat the same id, which is their number.
type discord struct {
	*http.ServeMux
	heard  Heard
	frames frames

	mu       sync.Mutex
	sequence int
	lastID   int64
}

// Discord returns a gateway and a REST API, with no rate limits.
func Discord(heard Heard) Platform {
	d := &discord{ServeMux: http.NewServeMux(), heard: heard, frames: newFrames()}
	d.HandleFunc("/gateway/", d.connect)
	d.HandleFunc("POST /v10/channels/{chat}/messages", d.post)
	d.HandleFunc("GET /v10/channels/{chat}/messages", func(w http.ResponseWriter, _ *http.Request) { answer(w, "[]") })
	d.HandleFunc("POST /v10/channels/{chat}/typing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	d.HandleFunc("GET /v10/gateway/bot", func(w http.ResponseWriter, r *http.Request) { answer(w, `{"url":"ws://%s/gateway"}`, r.Host) })
	return d
}

func (*discord) Account() config.Channel {
	id := base64.RawURLEncoding.EncodeToString(strconv.AppendInt(nil, discordBot, 10))
	return config.Channel{Type: "discord", Token: id + ".stamp.not-a-real-secret"}
}

func (d *discord) Say(_ context.Context, person int, text string) error {
	d.announce(person, int64(person), text)
	return nil
}

func (d *discord) connect(w http.ResponseWriter, r *http.Request) {
	d.frames.serve(w, r, `{"op":10,"d":{"heartbeat_interval":41250}}`, func(frame []byte) {
		var command struct{ Op int }
		_ = json.Unmarshal(frame, &command) // What cannot be read gets no answer.
		switch command.Op {
		case discordHeartbeat:
			d.frames.push(`{"op":11}`)
		case discordIdentify:
			d.mu.Lock()
			defer d.mu.Unlock()
			d.sequence = 0
			d.dispatch("READY", fmt.Sprintf(`{"session_id":"bench","resume_gateway_url":"ws://%s/gateway","user":{"id":"%d"}}`, r.Host, int64(discordBot)))
		}
	})
}

func (d *discord) post(w http.ResponseWriter, r *http.Request) {
	if m, ok := decode[struct{ Content string }](w, r); ok {
		person := personIn(r.PathValue("chat"))
		answer(w, "%s", d.announce(person, discordBot, m.Content))
		d.heard(person, m.Content)
	}
}

// announce tells the bot of a message, whoever wrote it.
func (d *discord) announce(chat int, author int64, text string) (message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastID = max(d.lastID+1, (time.Now().UnixMilli()-discordEpochMS)<<22)
	message = fmt.Sprintf(`{"id":"%d","channel_id":"%d","channel_type":1,"type":0,"author":{"id":"%d","username":"ann","bot":%t},"content":%s}`,
		d.lastID, chat, author, author == discordBot, quote(text))
	d.dispatch("MESSAGE_CREATE", message)
	return message
}

// dispatch needs the lock.
func (d *discord) dispatch(kind, data string) {
	d.sequence++
	d.frames.push(`{"op":0,"t":%q,"s":%d,"d":%s}`, kind, d.sequence, data)
}
