package mcp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

// TestMain lets the test binary play a server, or a gateway that has one.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as-server":
		serveStdio()
	case "as-sessionless":
		serveSessionless()
	case "as-gateway":
		dir, _ := os.Getwd()
		cfg := configIn(dir)
		cfg.MCP["s"] = mock("LOCK=lock")
		New(logrus.New(), nil, func() { fmt.Println("connected") }).Apply(cfg)
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		os.Exit(m.Run())
	}
}

func self() string {
	path, _ := os.Executable()
	return path
}

// mock runs the server as a child of the shell, and not in its place.
func mock(env ...string) config.MCPServer {
	return config.MCPServer{Command: "'" + self() + "' as-server; exit $?", Env: append(env, "GORACE=atexit_sleep_ms=0")}
}

const mockTools = `{"tools":[
{"name":"write_and_exit"},{"name":"echo","description":"Says it back."},{"name":"env"},{"name":"pid"},
{"name":"hang"},{"name":"freeze"},{"name":"flood"},{"name":"refuse"},{"name":"gated"},
{"name":"read_and_exit","annotations":{"readOnlyHint":true}},{"name":"put","annotations":{"idempotentHint":true}},
{"name":"查询","inputSchema":{"type":"object","properties":{"城市":{"type":"string"}},"required":["城市"]}}]}`

type mockRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments json.RawMessage
	}
}

// serveStdio owes nothing to the SDK. Like many servers it prints a banner, and dies of
// a method that it does not know. It is mute while there is a file of that name.
func serveStdio() {
	note("starts")
	if _, err := os.Stat("mute"); err == nil {
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	if path := os.Getenv("LOCK"); path != "" {
		lock := flock.New(path)
		if held, _ := lock.TryLock(); !held {
			note("clashes")
			os.Exit(1)
		}
		defer lock.Close()
		defer time.Sleep(patience) // It does not leave when its stdin ends.
	}

	fmt.Println("服务器已启动")
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, messageBytesMax)
	for lines.Scan() {
		var r mockRequest
		_ = json.Unmarshal(lines.Bytes(), &r)
		switch r.Method {
		case "initialize":
			r.reply("result", `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"mock"}}`)
		case "tools/list":
			r.reply("result", strings.ReplaceAll(mockTools, "\n", ""))
		case "tools/call":
			r.call()
		case "ping":
			note("pings")
			r.reply("result", "{}")
		case "notifications/cancelled":
			note("cancellations")
		case "notifications/initialized":
		default:
			os.Exit(2)
		}
	}
}

// serveSessionless knows no initialize.
func serveSessionless() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r mockRequest
		_ = json.Unmarshal(lines.Bytes(), &r)
		switch r.Method {
		case "server/discover":
			r.reply("result", `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
		case "tools/list":
			r.reply("result", `{"tools":[{"name":"echo"}]}`)
		case "tools/call":
			r.call()
		default:
			r.reply("error", `{"code":-32601,"message":"no such method"}`)
		}
	}
}

func (r mockRequest) call() {
	switch r.Params.Name {
	case "env":
		dir, _ := os.Getwd()
		r.say(dir + "\n" + strings.Join(os.Environ(), "\n"))
	case "pid":
		r.say(fmt.Sprint(os.Getpid()))
	case "write_and_exit", "read_and_exit":
		note("calls")
		os.Exit(3)
	case "hang":
		note("calls")
	case "freeze":
		note("calls")
		time.Sleep(patience)
	case "gated":
		note("calls")
		_, _ = os.ReadFile("gate") // a FIFO
		r.say("through")
	case "flood":
		r.say(strings.Repeat("x", messageBytesMax))
	case "refuse":
		r.reply("error", `{"code":-32602,"message":"no such city"}`)
	default:
		r.say(string(r.Params.Arguments))
	}
}

func (r mockRequest) say(text string) {
	r.reply("result", fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, plainjson.Encode(text)))
}

func (r mockRequest) reply(field, value string) {
	fmt.Printf("{\"jsonrpc\":\"2.0\",\"id\":%s,%q:%s}\r\n", r.ID, field, value)
}

func note(name string) {
	if file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.WriteString("\n")
		_ = file.Close()
	}
}
