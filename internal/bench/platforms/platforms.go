// Package platforms plays chat services for a benchmark: direct chats, in text, with nothing going wrong.
//
// They keep no history and check little, so that they take next to nothing from the gateway beside
// them, however long they run. The adapters' tests have the strict fakes, which need package testing.
package platforms

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/coder/websocket"

	"github.com/holdfast-gateway/holdfast/config"
)

// Platform is a chat service whose people are numbered from 1.
type Platform interface {
	http.Handler
	// Account returns the tokens of its bot. The address is wherever the platform is served.
	Account() config.Channel
	// Say writes to the bot.
	Say(ctx context.Context, person int, text string) error
}

// Heard is told of each message that the bot sends. It must not block.
type Heard func(person int, text string)

// answer writes JSON. Its arguments are JSON already.
func answer(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, format, args...) // It fails only if the caller left.
}

// decode refuses a request whose body is not a T.
func decode[T any](w http.ResponseWriter, r *http.Request) (body T, ok bool) {
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return body, false
	}
	return body, true
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return quoted
}

// personIn returns the number in an id, or zero, who is nobody.
func personIn(id string) int {
	person, _ := strconv.Atoi(strings.TrimFunc(id, func(r rune) bool { return r < '0' || r > '9' }))
	return person
}

// frames wait for a WebSocket. There is room for several from each of the most people that a case has.
type frames chan []byte

func newFrames() frames { return make(frames, 1<<16) }

func (f frames) push(format string, args ...any) {
	select {
	case f <- fmt.Appendf(nil, format, args...):
	default: // The gateway has stopped reading, and its case fails for want of an answer.
	}
}

// serve sends a greeting and then the frames, until the gateway hangs up.
func (f frames) serve(w http.ResponseWriter, r *http.Request, greeting string, read func(frame []byte)) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()

	go func() {
		defer cancel()
		for _, frame, err := conn.Read(ctx); err == nil; _, frame, err = conn.Read(ctx) {
			read(frame)
		}
	}()
	for frame := []byte(greeting); conn.Write(ctx, websocket.MessageText, frame) == nil; {
		select {
		case frame = <-f:
		case <-ctx.Done():
			return
		}
	}
}
