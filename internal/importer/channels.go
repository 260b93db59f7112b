package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

const defaultAccount = "default"

type channelEntry struct {
	Type           string   `yaml:"type"`
	Token          string   `yaml:"token"`
	AppToken       string   `yaml:"app_token,omitempty"`
	APIURL         string   `yaml:"api_url,omitempty"`
	Agent          string   `yaml:"agent"`
	Routes         []string `yaml:"routes,omitempty"`
	Owners         []string `yaml:"owners,omitempty,flow"`
	AllowFrom      []string `yaml:"allow_from,omitempty,flow"`
	Groups         []string `yaml:"groups,omitempty,flow"`
	CommandsFrom   []string `yaml:"commands_from,omitempty,flow"`
	RequireMention *bool    `yaml:"require_mention,omitempty"`
}

// account is one of OpenClaw's accounts on a platform, and the channel that it becomes.
type account struct {
	platform
	channelEntry
	key    string // OpenClaw's id
	id     string // Holdfast's
	usual  bool   // it is the one that is meant where none is named
	paired []channels.Paired

	own, shared *openclaw.Setting
}

// at returns the account's own setting, or else the one that it inherits.
func (a *account) at(keys ...string) *openclaw.Setting {
	return cmp.Or(a.own.At(keys...), a.shared.At(keys...))
}

// credential is inherited by the default account alone.
func (a *account) credential(key string) *openclaw.Setting {
	if a.key == defaultAccount {
		return a.at(key)
	}
	return a.own.At(key)
}

func (t *translation) channels() {
	for _, p := range platforms() {
		for _, a := range accountsOf(p, t.root.At("channels", p.name)) {
			if a.shared.At("enabled").Off() || a.own.At("enabled").Off() {
				t.notes.add("the channel "+a.id, "it was off")
				continue
			}
			closed := t.bind(a)
			if a.Agent == "" {
				t.notes.add("the channel "+a.id, "no binding says which agent answers on all of it")
				continue
			}
			t.connect(a)
			t.admit(a, closed)
			t.admitGroups(a)
			t.limitCommands(a)
			t.accounts, t.file.Channels[a.id] = append(t.accounts, a), &a.channelEntry
		}
	}
	for _, pairing := range t.source.State.Pairings {
		if t.account(pairing.Channel, pairing.Account) == nil {
			t.notes.add("the paired sender "+pairing.Channel+":"+pairing.Sender, "their channel is not imported")
		}
	}
}

func accountsOf(p platform, shared *openclaw.Setting) (accounts []*account) {
	if shared == nil {
		return nil
	}
	keys := shared.At("accounts").Keys()
	if len(keys) == 0 || !slices.Contains(keys, defaultAccount) && cmp.Or(shared.At(p.tokenKey), shared.At("tokenFile")) != nil {
		keys = append(keys, defaultAccount)
	}
	usual := keys[0]
	if slices.Contains(keys, defaultAccount) {
		usual = defaultAccount
	}
	usual = cmp.Or(shared.At("defaultAccount").Text(), usual)

	for _, key := range keys {
		a := &account{platform: p, key: strings.ToLower(key), id: p.name, usual: key == usual, own: shared.At("accounts", key), shared: shared}
		if a.Type = p.name; a.key != defaultAccount {
			a.id = idOf(p.name + "-" + key)
		}
		accounts = append(accounts, a)
	}
	return accounts
}

// account returns nil for one that is not carried.
func (t *translation) account(platform, key string) *account {
	for _, a := range t.accounts {
		if a.name == platform && a.isCalled(key) {
			return a
		}
	}
	return nil
}

func (t *translation) connect(a *account) {
	token := func(key, variable string) string {
		if a.key != defaultAccount {
			variable = variableOf(variable, a.key)
		}
		return cmp.Or(t.secret(a.credential(key), variable), t.source.Variable(variable))
	}
	a.Token = token(a.tokenKey, a.variable)
	if file := a.credential("tokenFile"); file.Text() != "" {
		if kept, err := t.source.SecretFile(file.Text()); err != nil {
			t.notes.add(file.Path, "%v", err)
		} else {
			a.Token = cmp.Or(kept, a.Token)
		}
	}
	if a.APIURL = a.at(a.addressKey).Text(); a.name == "matrix" {
		a.APIURL = cmp.Or(a.APIURL, t.source.Variable("MATRIX_HOMESERVER"))
	}
	if a.name == "slack" {
		a.AppToken = token("appToken", "SLACK_APP_TOKEN")
	}
}
