// Package slack is the channel adapter for Slack, over Socket Mode.
//
// An envelope is acknowledged only once the host has stored its message. Slack keeps
// events for minutes, so after any time without a socket the adapter reads what it
// missed from history. Slack drops no repeated send, but each message carries its key
// as metadata, by which a send of unknown outcome is looked up.
package slack

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/time/rate"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	service       = "Slack"
	apiURLDefault = "https://slack.com/api"
)

type adapter struct {
	log             logrus.FieldLogger
	client          *platform.Client
	api             *url.URL
	token, appToken string
	patience        patience
	answersTalk     bool // even what does not address the bot

	bot    atomic.Pointer[identity] // set before the account is first reported up
	sweep  *rate.Limiter            // for the reads of a back-fill that nobody is waiting on
	doubts doubts
	// refused tells the listener that Slack has turned the bot token down.
	refused chan struct{}
}

// patience is how long the adapter waits for things.
type patience struct {
	ping      time.Duration // between pings, and for each pong
	hold      time.Duration // for a chat's history, with new messages held behind it
	lag       time.Duration // for an event on a working socket; so much history is read twice
	message   time.Duration // for a message whose request broke to land after all
	fileShare time.Duration // the same for a file, which Slack shares in the background
}

var _ interface {
	channels.Settler
	channels.Fetcher
	channels.FileSender
	channels.Marker
	channels.Prober
} = (*adapter)(nil)

// New returns the adapter for an app in one workspace. It is a [channels.Factory].
func New(account config.Channel, log logrus.FieldLogger) (channels.Adapter, error) {
	token, appToken := strings.TrimSpace(account.Token), strings.TrimSpace(account.AppToken)
	if !isToken(token, "xoxb-") {
		return nil, errors.New("token is not a Slack bot token: " + tokenCure)
	}
	if !isToken(appToken, "xapp-") {
		return nil, errors.New("app_token is not a Slack app-level token: " + appTokenCure)
	}

	api, ok := platform.ParseBase(cmp.Or(strings.TrimSpace(account.APIURL), apiURLDefault))
	if !ok {
		return nil, errors.New("api_url is not the address of Slack's Web API: " +
			"give a scheme, a host and a path, as in " + apiURLDefault + ", or leave it out")
	}

	// Slack allows 50 reads a minute. The rest are left for live chats, and for settling.
	sweep := rate.NewLimiter(rate.Every(time.Minute/30), 10)
	if !account.Paced() {
		sweep.SetLimit(rate.Inf)
	}
	return &adapter{
		log: log, client: platform.NewClient(account, token, appToken), api: api, token: token, appToken: appToken,
		patience:    patience{ping: 10 * time.Second, hold: 15 * time.Second, lag: time.Minute, message: 5 * time.Second, fileShare: 20 * time.Second},
		answersTalk: !account.NeedsMention(),
		sweep:       sweep,
		refused:     make(chan struct{}, 1),
	}, nil
}

func isToken(token, prefix string) bool {
	return strings.HasPrefix(token, prefix) && platform.IsToken(token)
}

// Rates returns a message a second in a chat, and 300 a minute in all.
func (*adapter) Rates(string) channels.Rates {
	return channels.Rates{Chat: time.Second, Account: time.Minute / 300}
}

// CommandMark returns what starts a command here. Slack's clients send no message that starts with a slash.
func (*adapter) CommandMark() string { return "!" }
