package bench

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

const (
	lookGap = 5 * time.Millisecond
	// plenty lifts the limits that a case's size would reach.
	plenty = 200_000
)

// rig is a gateway with its world, and the sample that is taken of it. The gateway starts when a case says.
type rig struct {
	*holdfasttest.Process
	Sample
	bench   *Bench
	name    string
	smaller []Sample // the case's earlier ones

	token string
	http  *http.Client
	api   *client.Client
	mail  mail
	ids   atomic.Int64

	nodes    []node // those that run, if it has a cluster in place of its own gateway
	requests atomic.Int64

	up       bool          // the gateway's process runs
	embedded bool          // the gateway is in this process
	verbCPU  time.Duration // of all the verbs so far
	spent    time.Duration // the CPU time that has been measured
	undo     []func() error
}

func (b *Bench) newRig(program ...string) (*rig, error) {
	dir, err := os.MkdirTemp(b.Dir, "")
	if err != nil {
		return nil, err
	}
	p, err := holdfasttest.NewProcess(dir, forgetting(answering), program...)
	if err != nil {
		return nil, err
	}
	r := &rig{Process: p, bench: b, token: rand.Text(), http: newClient()}
	r.api = client.New(config.Client{URL: p.URL, Token: r.token})
	r.undo = append(r.undo, func() error { return os.RemoveAll(dir) })

	r.set("auth.token", r.token)
	for _, limit := range []string{"concurrent_turns", "queued", "turn_steps", "tree_steps", "script_calls"} {
		r.set("limits."+limit, fmt.Sprint(plenty))
	}
	if b.ProfileDir != "" {
		r.Env = append(r.Env, ProfileVariable+"="+dir)
	}
	p.Telegram.After(func(call holdfasttest.TelegramCall) bool {
		r.mail.heard(int(call.Chat), call.Text)
		return false
	})
	return r, nil
}

// newClient uses no proxy, and keeps a connection for each caller.
func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: plenty}}
}

func (r *rig) close() (err error) {
	r.Close()
	r.http.CloseIdleConnections()
	for _, undo := range slices.Backward(r.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

// set gives a config key a value, from the next start.
func (r *rig) set(key, value string) { r.Env = append(r.Env, variable(key, value)) }

func variable(key, value string) string {
	return "HOLDFAST_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_")) + "=" + value
}

// newID returns a number, from 1, for a person or a question.
func (r *rig) newID() int { return int(r.ids.Add(1)) }

// times returns how often to do what is done several times.
func (r *rig) times(usual int) int {
	if r.bench.Scale == 0 {
		return 1
	}
	return usual
}

// serve puts a handler on loopback, for as long as the rig lasts.
func (r *rig) serve(handler http.Handler) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	r.undo = append(r.undo, server.Close)
	return "http://" + listener.Addr().String(), nil
}

// boot returns once the gateway's API answers.
func (r *rig) boot(ctx context.Context) error {
	err := r.Start(ctx)
	r.up = err == nil
	return err
}

// start returns once the gateway's channels are up as well.
func (r *rig) start(ctx context.Context) error {
	if err := r.boot(ctx); err != nil {
		return err
	}
	return until(ctx, "the channels to come up", func() (bool, error) {
		status, err := r.api.Status(ctx)
		return !slices.ContainsFunc(status.Channels, func(c channels.Status) bool { return c.State != channels.Up }), err
	})
}

func (r *rig) kill() error {
	r.up = false
	defer r.http.CloseIdleConnections()
	return r.Kill()
}

// verb runs the binary beside the gateway, and fails unless its output holds a text.
func (r *rig) verb(ctx context.Context, want string, args ...string) error {
	var complaint bytes.Buffer
	cmd := r.Command(ctx, args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("holdfast %s: %w: %.500s%.500s", strings.Join(args, " "), err, &complaint, output)
	}
	r.verbCPU += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return expect(string(output), want)
}

func expect(text, want string) error {
	if !strings.Contains(text, want) {
		return fmt.Errorf("expected %q, and got %.500q", want, text)
	}
	return nil
}

func until(ctx context.Context, what string, done func() (bool, error)) error {
	for {
		ok, err := done()
		if err == nil && ok {
			return nil
		}
		if err = errors.Join(err, pause(ctx, lookGap)); err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
	}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// inOrder takes steps up to the first that fails.
func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
