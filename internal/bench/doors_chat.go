package bench

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/bench/platforms"
)

func chatChannels() []string { return []string{"telegram", "slack", "discord", "matrix", "webhook"} }

// channel gives the gateway one, from its next start. It always has Telegram.
func (r *rig) channel(name string) (door, error) {
	var platform platforms.Platform
	switch name {
	case "slack":
		platform = platforms.Slack(r.mail.heard)
	case "discord":
		platform = platforms.Discord(r.mail.heard)
	case "matrix":
		platform = platforms.Matrix(r.mail.heard)
	case "webhook":
		platform = platforms.Webhook(r.mail.heard, r.http, r.URL+"/hooks/webhook")
	default:
		return r.telegram, nil
	}

	url, err := r.serve(platform)
	if err == nil {
		err = r.addChannel(platform.Account(), url)
	}
	return func(ctx context.Context, person int, text, mark string) (string, error) {
		reply := r.mail.expect(person, mark)
		if err := platform.Say(ctx, person, text); err != nil {
			return "", err
		}
		return reply.await(ctx)
	}, err
}

// addChannel writes one into the config file, open to everyone and with no pacing.
func (r *rig) addChannel(account config.Channel, url string) error {
	const section = "\nchannels:\n"
	path := r.Path("holdfast.yaml")
	settings, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	entry := fmt.Sprintf("  %s: {token: %q, app_token: %q, api_url: %q, allow_from: ['*'], role: owner, pace: false}\n",
		account.Type, account.Token, account.AppToken, url)
	return os.WriteFile(path, []byte(strings.Replace(string(settings), section, section+entry, 1)), 0o600)
}

func (r *rig) telegram(ctx context.Context, person int, text, mark string) (string, error) {
	reply := r.mail.expect(person, mark)
	r.Telegram.Say(int64(person), text)
	return reply.await(ctx)
}

// mail sorts what the bots send to the people who wait for it.
type mail struct {
	mu      sync.Mutex
	waiting map[int]*reply
}

// reply is all that a person hears, up to the message that has a mark.
type reply struct {
	mark  string
	text  strings.Builder
	whole chan struct{}
}

func (m *mail) expect(person int, mark string) *reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waiting == nil {
		m.waiting = map[int]*reply{}
	}
	m.waiting[person] = &reply{mark: mark, whole: make(chan struct{})}
	return m.waiting[person]
}

func (m *mail) heard(person int, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.waiting[person]
	if r == nil {
		return
	}
	r.text.WriteString(text + "\n")
	if strings.Contains(text, r.mark) {
		delete(m.waiting, person)
		close(r.whole)
	}
}

func (r *reply) await(ctx context.Context) (string, error) {
	select {
	case <-r.whole:
		return r.text.String(), nil
	case <-ctx.Done():
		return "", fmt.Errorf("wait for a chat to get %q: %w", r.mark, ctx.Err())
	}
}

// expectAll returns the wait for each of the first people to hear a mark.
func (m *mail) expectAll(people int, mark string) (await func(context.Context) error) {
	replies := make([]*reply, people)
	for i := range replies {
		replies[i] = m.expect(i+1, mark)
	}
	return func(ctx context.Context) error {
		for _, r := range replies {
			if _, err := r.await(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

// sayAll has each of the first people write on Telegram.
func (r *rig) sayAll(people int, text string) {
	for i := range people {
		r.Telegram.Say(int64(i+1), text)
	}
}
