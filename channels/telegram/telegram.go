// Package telegram is the channel adapter for Telegram's Bot API.
//
// It receives by long polling, and confirms an update only once the host has
// stored it. Telegram can neither drop a repeated send nor be asked about one, so
// a send that may have left is reported as unknown and never tried again here.
package telegram

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
	"github.com/holdfast-gateway/holdfast/config"
)

const apiURLDefault = "https://api.telegram.org"

type adapter struct {
	log   logrus.FieldLogger
	polls *client // apart from sends, so that a poll never queues behind them
	sends *client
	sides *client // for downloads and drafts, which must hold up neither

	official bool        // the server is Telegram's own, whose limits are known
	noDrafts atomic.Bool // the server is too old for them

	// scope names the bot and its token, without giving the token away. Update ids
	// mean nothing outside it.
	scope string
}

var _ interface {
	channels.Fetcher
	channels.FileSender
	channels.Previewer
} = (*adapter)(nil)

// New returns the adapter for a bot. It is a [channels.Factory].
func New(account config.Channel, log logrus.FieldLogger) (channels.Adapter, error) {
	token := strings.TrimSpace(account.Token)
	botID, secret, _ := strings.Cut(token, ":")
	if _, err := strconv.ParseUint(botID, 10, 63); err != nil || secret == "" || strings.ContainsFunc(secret, outsideToken) {
		return nil, errors.New("token is not a Telegram bot token: copy it whole from @BotFather, " +
			"as the bot's number, a colon, then letters, digits, - and _")
	}

	base, ok := platform.ParseBase(cmp.Or(strings.TrimSpace(account.APIURL), apiURLDefault))
	if !ok {
		return nil, errors.New("api_url is not the address of a Bot API server: " +
			"give a scheme, a host and at most a path, as in " + apiURLDefault + ", or leave it out")
	}

	fingerprint := sha256.Sum256([]byte(token))
	return &adapter{
		log:      log,
		polls:    newClient(account, base.String(), token),
		sends:    newClient(account, base.String(), token),
		sides:    newClient(account, base.String(), token),
		official: strings.EqualFold("https://"+base.Hostname(), apiURLDefault),
		scope:    botID + "." + hex.EncodeToString(fingerprint[:4]),
	}, nil
}

func outsideToken(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_", r)
}

// Rates returns the published limits: a message a second in a private chat, twenty
// a minute in a group, and thirty a second in all.
func (*adapter) Rates(chat string) channels.Rates {
	rates := channels.Rates{Chat: time.Second, Account: time.Second / 30}
	if isGroup(chat) {
		rates.Chat = time.Minute / 20
	}
	return rates
}

func isGroup(chat string) bool { return strings.HasPrefix(chat, "-") }
