package platforms

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
)

const slackBot = "UBOT"

type slack struct {
	*http.ServeMux
	heard  Heard
	frames frames

	mu    sync.Mutex
	clock int64 // the newest ts, in microseconds
}

// Slack returns a workspace with an app in Socket Mode.
func Slack(heard Heard) Platform {
	s := &slack{ServeMux: http.NewServeMux(), heard: heard, frames: newFrames()}
	s.HandleFunc("/chat.postMessage", s.post)
	s.HandleFunc("/link", func(w http.ResponseWriter, r *http.Request) {
		s.frames.serve(w, r, `{"type":"hello","num_connections":1}`, func([]byte) {})
	})
	// One answer has what each of the other methods is asked for.
	s.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		answer(w, `{"ok":true,"team_id":"TBENCH","user_id":%q,"url":"ws://%s/link"}`, slackBot, r.Host)
	})
	return s
}

func (*slack) Account() config.Channel {
	return config.Channel{Type: "slack", Token: "xoxb-1-bench", AppToken: "xapp-1-bench"}
}

func (s *slack) Say(_ context.Context, person int, text string) error {
	s.announce(fmt.Sprintf("D%08d", person), fmt.Sprintf("U%08d", person), text)
	return nil
}

func (s *slack) post(w http.ResponseWriter, r *http.Request) {
	if m, ok := decode[struct{ Channel, Text string }](w, r); ok {
		answer(w, `{"ok":true,"ts":%q}`, s.announce(m.Channel, slackBot, m.Text))
		s.heard(personIn(m.Channel), m.Text)
	}
}

// announce tells the app of a message, whoever wrote it.
func (s *slack) announce(chat, user, text string) (ts string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	ts = fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
	s.frames.push(`{"type":"events_api","envelope_id":%[1]q,"payload":{"type":"event_callback",`+
		`"event":{"type":"message","ts":%[1]q,"channel":%[2]q,"user":%[3]q,"text":%[4]s}}}`, ts, chat, user, quote(text))
	return ts
}
