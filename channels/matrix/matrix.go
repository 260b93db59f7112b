// Package matrix is the channel adapter for Matrix's client-server API.
//
// It receives by /sync, whose token is committed with the messages. Every part
// that it sends has a key, as its transaction id and in its content, so a send in
// doubt can be found or safely repeated. It does not read encrypted rooms.
package matrix

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
	"github.com/holdfast-gateway/holdfast/config"
)

const service = "the homeserver"

type adapter struct {
	log   logrus.FieldLogger
	reads client // apart from sends, so that a sync never queues behind them
	sends client
	// listed are the senders whom the config names. The adapter is not told who is paired.
	listed       []string
	roomPatience time.Duration

	userID atomic.Pointer[string] // nil until the homeserver has said
	// doubted holds, by key, when a send was first asked about.
	doubted sync.Map
}

var _ interface {
	channels.Settler
	channels.Fetcher
	channels.FileSender
	channels.Marker
	channels.Prober
} = (*adapter)(nil)

// New returns the adapter for an account on a homeserver. It is a [channels.Factory].
func New(account config.Channel, log logrus.FieldLogger) (channels.Adapter, error) {
	token := strings.TrimSpace(account.Token)
	if !platform.IsToken(token) {
		return nil, errors.New("token is not a Matrix access token: log in as the bot, and copy access_token from the answer")
	}

	base, ok := platform.ParseBase(account.APIURL)
	if !ok {
		return nil, errors.New("api_url is not the address of a homeserver: give a scheme and a host, as in https://matrix.example.org")
	}

	return &adapter{
		log:    log,
		reads:  client{Client: platform.NewClient(account, token), base: base.String(), token: token},
		sends:  client{Client: platform.NewClient(account, token), base: base.String(), token: token},
		listed: slices.Concat(account.Owners, account.AllowFrom),

		roomPatience: roomPatience,
	}, nil
}

// CommandMark is what commands start with, since clients keep the slash for themselves.
func (*adapter) CommandMark() string { return "!" }

// Rates is a modest pace. Each homeserver sets its own limits, and says how long to wait.
func (*adapter) Rates(string) channels.Rates {
	return channels.Rates{Chat: time.Second / 4, Account: time.Second / 30}
}
