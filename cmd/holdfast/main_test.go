package main

import (
	"fmt"
	"net"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// testPatience bounds every wait for a signal.
const testPatience = 30 * time.Second

// TestMain puts this binary on the PATH as holdfast.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"holdfast": main})
}

// world is a home folder, a fake model and a fake Telegram, with a gateway if one is started.
type world struct {
	home     string
	env      []string
	model    *holdfasttest.Model
	telegram *holdfasttest.Telegram
	gateway  *process
}

func newWorld(home string, cleanup func(func())) *world {
	w := &world{home: home, model: holdfasttest.NewModel(obey), telegram: holdfasttest.NewTelegram()}
	model, telegram := httptest.NewServer(w.model), httptest.NewServer(w.telegram)
	cleanup(func() {
		w.kill()
		model.Close()
		telegram.Close()
	})
	w.env = []string{
		"HOME=" + home, "HOLDFAST_LISTEN=" + freeAddress(), "GORACE=atexit_sleep_ms=0",
		"MODEL_URL=" + model.URL + "/v1", "TELEGRAM_URL=" + telegram.URL, "BOT_TOKEN=" + holdfasttest.TelegramToken,
	}
	return w
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// obey is a model that does what the last line of a message says, and echoes any other.
func obey(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	text := r.LastUserText()
	switch {
	case r.Last().Role == "tool" && strings.HasSuffix(text, "sign"):
		return holdfasttest.ModelReply{Text: "The tool said: " + r.Last().Text}
	case r.Last().Role == "tool":
		return holdfasttest.ModelReply{Text: "Done looking."}
	case strings.HasSuffix(text, "look"):
		return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: "read", Arguments: `{"path":"absent.txt"}`}}}
	case strings.HasSuffix(text, "sign"): // A terminal would hide what lies between these two characters.
		return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: "write", Arguments: "{\"path\":\"form\",\"content\":\"\u009dsmall print\u009c\"}"}}}
	case strings.HasSuffix(text, "delegate"):
		return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{
			{Name: "sessions_spawn", Arguments: `{"task":"hang","label":"ponder"}`},
			{Name: "exec", Arguments: `{"command":"read line","background":true}`},
		}}
	case strings.HasSuffix(text, "fail"):
		return holdfasttest.ModelReply{Status: 400, Text: "the model says no"}
	case strings.HasSuffix(text, "paint"):
		return holdfasttest.ModelReply{Text: "\x1b[31mred\x1b]0;a new title\a text\r"}
	case strings.HasSuffix(text, "hang"):
		return holdfasttest.ModelReply{Text: "Let me think", Midway: func() { <-r.Gone }}
	}
	return holdfasttest.ModelReply{Text: "You said: " + text}
}

// process is a run of holdfast.
type process struct {
	*exec.Cmd
	stdout, stderr *recorder
}

func (w *world) start(args ...string) (*process, error) {
	p := &process{Cmd: exec.Command("holdfast", args...), stdout: newRecorder(), stderr: newRecorder()}
	p.Dir, p.Env, p.Stdout, p.Stderr = w.home, w.env, p.stdout, p.stderr
	return p, p.Start()
}

func (w *world) serve() (err error) {
	if w.gateway, err = w.start("serve"); err != nil {
		return err
	}
	return w.gateway.stderr.await("holdfast is serving")
}

func (w *world) kill() {
	if w.gateway != nil {
		w.gateway.kill()
	}
}

func (p *process) kill() {
	_, _ = p.Process.Kill(), p.Wait() // It may have ended by itself.
}

// recorder is output that a test can wait on.
type recorder struct {
	mu    sync.Mutex
	text  []byte
	grown chan struct{}
}

func newRecorder() *recorder { return &recorder{grown: make(chan struct{}, 1)} }

func (r *recorder) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text = append(r.text, data...)
	select {
	case r.grown <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (r *recorder) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.text)
}

func (r *recorder) await(text string) error {
	for timeout := time.After(testPatience); !strings.Contains(r.String(), text); {
		select {
		case <-r.grown:
		case <-timeout:
			return fmt.Errorf("no %q in:\n%s", text, r)
		}
	}
	return nil
}
