package platforms

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
)

const (
	matrixBot    = "@bot:bench"
	matrixPerson = "@p%d:bench"
	matrixAPI    = "/_matrix/client/v3"
)

// matrix has a room for each person, which the bot is in from the start. A sync token counts events.
type matrix struct {
	*http.ServeMux
	heard Heard
	grown chan struct{}

	mu     sync.Mutex
	synced int           // events that the bot has moved past
	events []matrixEvent // the rest
}

type matrixEvent struct {
	room int
	json string
}

// Matrix returns a homeserver.
func Matrix(heard Heard) Platform {
	m := &matrix{ServeMux: http.NewServeMux(), heard: heard, grown: make(chan struct{}, 1)}
	m.HandleFunc(matrixAPI+"/sync", m.sync)
	m.HandleFunc(matrixAPI+"/rooms/{room}/send/{type}/{transaction}", m.send)
	m.HandleFunc(matrixAPI+"/rooms/{room}/state", func(w http.ResponseWriter, r *http.Request) {
		const member = `{"event_id":"$%[1]s","type":"m.room.member","sender":%[1]q,"state_key":%[1]q,"content":{"membership":"join"}}`
		answer(w, "[%s,%s]", fmt.Sprintf(member, matrixBot), fmt.Sprintf(member, fmt.Sprintf(matrixPerson, personIn(r.PathValue("room")))))
	})
	// This is the answer to whoami, and does for typing too.
	m.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { answer(w, `{"user_id":%q}`, matrixBot) })
	return m
}

func (*matrix) Account() config.Channel {
	return config.Channel{Type: "matrix", Token: "syt_bench_0123456789"}
}

func (m *matrix) Say(_ context.Context, person int, text string) error {
	m.add(person, fmt.Sprintf(matrixPerson, person), text)
	return nil
}

func (m *matrix) send(w http.ResponseWriter, r *http.Request) {
	if content, ok := decode[struct{ Body string }](w, r); ok {
		person := personIn(r.PathValue("room"))
		answer(w, `{"event_id":%q}`, m.add(person, matrixBot, content.Body))
		m.heard(person, content.Body)
	}
}

func (m *matrix) add(room int, sender, text string) (id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id = fmt.Sprint("$", m.synced+len(m.events))
	m.events = append(m.events, matrixEvent{room, fmt.Sprintf(
		`{"event_id":%q,"type":"m.room.message","sender":%q,"origin_server_ts":%d,"content":{"msgtype":"m.text","body":%s}}`,
		id, sender, time.Now().UnixMilli(), quote(text))})
	select {
	case m.grown <- struct{}{}:
	default:
	}
	return id
}

func (m *matrix) sync(w http.ResponseWriter, r *http.Request) {
	since, _ := strconv.Atoi(r.FormValue("since")) // The first has none.
	waitMS, _ := strconv.Atoi(r.FormValue("timeout"))
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(waitMS)*time.Millisecond)
	defer cancel()

	events := m.after(since)
	for ; len(events) == 0 && ctx.Err() == nil; events = m.after(since) {
		select {
		case <-m.grown:
		case <-ctx.Done():
		}
	}

	timelines := map[int][]string{}
	for _, event := range events {
		timelines[event.room] = append(timelines[event.room], event.json)
	}
	var rooms []string
	for room, timeline := range timelines {
		rooms = append(rooms, fmt.Sprintf(`"!%d:bench":{"timeline":{"events":[%s]}}`, room, strings.Join(timeline, ",")))
	}
	answer(w, `{"next_batch":"%d","rooms":{"join":{%s}}}`, since+len(events), strings.Join(rooms, ","))
}

// after forgets the events up to a token, and returns the others.
func (m *matrix) after(since int) []matrixEvent {
	m.mu.Lock()
	defer m.mu.Unlock()
	passed := min(max(since-m.synced, 0), len(m.events))
	m.synced, m.events = m.synced+passed, m.events[passed:]
	return m.events
}
