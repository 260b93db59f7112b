package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

const idBytesMax = 64

// translation turns OpenClaw's settings into Holdfast's. It writes nothing.
type translation struct {
	source *openclaw.Source
	root   *openclaw.Setting

	file      configFile
	variables []string
	notes     notes

	defaultAgent string // empty if there are several, and none is marked
	aliases      map[string]string
	accounts     []*account
	// sharedMain says that direct messages went to the main session, whose key is mainKey.
	sharedMain bool
	mainKey    string
}

func translate(source *openclaw.Source) *translation {
	t := &translation{source: source, root: source.Config}
	t.file = configFile{
		Providers: map[string]providerEntry{}, Models: map[string]modelEntry{}, Agents: map[string]*agentEntry{},
		Channels: map[string]*channelEntry{}, Skills: map[string]skillEntry{}, MCP: map[string]serverEntry{},
	}
	t.general()
	t.webSearch()
	t.agents()
	t.models()
	t.channels()
	t.keepCronForOwners()
	t.skills()
	t.servers()
	t.leftovers()
	return t
}

func (t *translation) general() {
	defaults := t.root.At("agents", "defaults")
	t.file.Timezone = defaults.At("userTimezone").Text()
	t.file.Limits.TurnTime = seconds(defaults.At("timeoutSeconds").Number())

	t.sharedMain = slices.Contains([]string{"", "main"}, t.root.At("session", "dmScope").Text())
	if t.mainKey = strings.ToLower(t.root.At("session", "mainKey").Text()); t.mainKey == "" {
		t.mainKey = "main"
	}
}

func (t *translation) webSearch() {
	search := t.root.At("tools", "web", "search")
	if search.At("enabled").Off() || search.At("provider") != nil && search.At("provider").Text() != "brave" {
		if search.At("provider") != nil {
			t.notes.add("web search", "it was off, or not Brave's; see web.brave_key and web.searxng_url")
		}
		return
	}
	key := cmp.Or(t.root.At("plugins", "entries", "brave", "config", "webSearch", "apiKey"), search.At("apiKey"))
	value := cmp.Or(t.secret(key, "BRAVE_API_KEY"), t.source.Variable("BRAVE_API_KEY"))
	if key != nil || len(variablesIn(value)) == 0 {
		t.file.Web.BraveKey = value
	}
}

// secret returns a setting's or, if it cannot be had, a variable for the user to set.
func (t *translation) secret(setting *openclaw.Setting, variable string) string {
	value, err := t.source.Secret(setting)
	if err != nil {
		t.notes.add(setting.Path, "%v; set %s instead", err, variable)
		return "${" + variable + "}"
	}
	return value
}

// available reports whether each variable in a value is set.
func (t *translation) available(value string) bool {
	return !slices.ContainsFunc(variablesIn(value), func(name string) bool { return t.source.Getenv(name) == "" })
}

// idOf returns a name as an id of the config.
func idOf(name string) string {
	id := strings.Map(func(r rune) rune {
		if r == '_' || unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) {
			return unicode.ToLower(r)
		}
		return '-'
	}, name)
	if len(id) > idBytesMax {
		return strings.ToValidUTF8(id[:idBytesMax-9], "") + "-" + digest(name)[:8]
	}
	return id
}

// variableOf spells a letter of another script as its number, so that two names share no key.
func variableOf(words ...string) string {
	var name strings.Builder
	for _, r := range strings.Join(words, "_") {
		switch {
		case r > unicode.MaxASCII:
			fmt.Fprintf(&name, "U%X", r)
		case unicode.In(r, unicode.Letter, unicode.Digit):
			name.WriteRune(unicode.ToUpper(r))
		default:
			name.WriteByte('_')
		}
	}
	return name.String()
}

// seconds returns a duration for the config, or nothing for none.
func seconds(n float64) string {
	if n < 1 || n > 1e9 {
		return ""
	}
	return (time.Duration(n) * time.Second).String()
}

// shellLine returns a line for sh that runs exactly these words.
func shellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@") != "" {
			quoted[i] = "'" + strings.NewReplacer("'", `'\''`, openclaw.LiteralDollar, "$''").Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// pairs returns an object's values as NAME=value.
func (t *translation) pairs(object *openclaw.Setting) (pairs []string) {
	for _, name := range object.Keys() {
		if value := t.secret(object.At(name), variableOf(name)); value != "" {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}
