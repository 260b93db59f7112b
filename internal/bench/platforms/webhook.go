package platforms

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/holdfast-gateway/holdfast/config"
)

type webhook struct {
	heard  Heard
	client *http.Client
	url    string
	key    []byte
}

// Webhook returns the program at the other end of the channel at url.
func Webhook(heard Heard, client *http.Client, url string) Platform {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	return &webhook{heard: heard, client: client, url: url, key: key}
}

func (h *webhook) Account() config.Channel {
	return config.Channel{Type: "webhook", Token: "whsec_" + base64.StdEncoding.EncodeToString(h.key)}
}

func (h *webhook) Say(ctx context.Context, person int, text string) error {
	id, now, body := rand.Text(), time.Now(), fmt.Appendf(nil, `{"sender":"%d","text":%s}`, person, quote(text))
	signer, err := standardwebhooks.NewWebhookRaw(h.key)
	if err != nil {
		return err
	}
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature}}

	response, err := h.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	refusal, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusAccepted {
		return fmt.Errorf("the webhook was answered with %s: %s", response.Status, refusal)
	}
	return err
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if reply, ok := decode[struct{ Chat, Text string }](w, r); ok {
		h.heard(personIn(reply.Chat), reply.Text)
	}
}
