// Package discord is the channel adapter for Discord's gateway and REST API.
//
// Discord takes no acknowledgements. It replays what follows a sequence number for as long
// as a session lives, so the number is stored with the messages. When the session is gone,
// the chats that the bot knows are read by REST. A send carries a nonce, by which Discord
// drops a prompt repeat.
package discord

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	service       = "Discord"
	apiURLDefault = "https://discord.com/api"
	apiVersion    = "10"
)

type adapter struct {
	log   logrus.FieldLogger
	token string
	bot   snowflake
	// login names the token and the server, without giving the token away. A session means nothing outside it.
	login string

	answersTalk bool        // even what does not address the bot
	people      []snowflake // whose direct chats a back-fill looks up

	api      *url.URL
	client   *platform.Client
	limits   *limits
	receipts receipts
}

var _ interface {
	channels.Settler
	channels.Fetcher
	channels.FileSender
	channels.Prober
} = (*adapter)(nil)

// New returns the adapter for a bot. It is a [channels.Factory].
func New(account config.Channel, log logrus.FieldLogger) (channels.Adapter, error) {
	token := strings.TrimPrefix(strings.TrimSpace(account.Token), "Bot ")
	bot := botOf(token)
	if bot == 0 {
		return nil, errors.New("token is not a Discord bot token: copy it whole from the application's Bot page " +
			"in the Developer Portal; it has three parts with dots between them, and is not the client secret")
	}

	api, ok := platform.ParseBase(cmp.Or(strings.TrimSpace(account.APIURL), apiURLDefault))
	if !ok {
		return nil, errors.New("api_url is not the address of Discord's API: " +
			"give a scheme, a host and at most a path, as in " + apiURLDefault + ", or leave it out")
	}
	api.Path = strings.TrimSuffix(api.Path, "/v"+apiVersion) + "/v" + apiVersion

	login := sha256.Sum256([]byte(token + " " + api.String()))
	return &adapter{
		log:         log,
		token:       token,
		bot:         bot,
		login:       hex.EncodeToString(login[:4]),
		answersTalk: !account.NeedsMention(),
		people:      peopleOf(account),
		api:         api,
		client:      platform.NewClient(account, token),
		limits:      newLimits(),
	}, nil
}

// botOf returns the user id that a token starts with, or zero if it is no token.
func botOf(token string) snowflake {
	parts := strings.Split(token, ".")
	if len(parts) != 3 || !platform.IsToken(token) {
		return 0
	}
	id, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[0], "="))
	return parseSnowflake(string(id))
}

// Rates leaves a part of the fifty requests a second that a bot has to reading. The
// limits of single routes are learnt from Discord's answers.
func (*adapter) Rates(string) channels.Rates {
	return channels.Rates{Chat: time.Second, Account: time.Second / 30}
}
