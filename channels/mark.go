package channels

import (
	"regexp"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/actors/session"
)

// Marker is an [Adapter] whose platform's clients keep the slash for their own commands.
// It passes what people write through [Slashed].
type Marker interface {
	// CommandMark returns "!", which the gateway then writes when it asks for a command.
	CommandMark() string
}

// IsCommand reports whether text starts with one of the gateway's commands, such as "/new".
func IsCommand(text string) bool {
	command, _ := session.ParseCommand(text)
	return command != ""
}

// Slashed returns "!new" and the like as "/new".
func Slashed(text string) string {
	if rest, marked := strings.CutPrefix(strings.TrimSpace(text), "!"); marked && IsCommand("/"+rest) {
		return "/" + rest
	}
	return text
}

// asksForCommand is narrow, since a model's answer may speak of a path such as /status.
var asksForCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("([Ss]end `?)/((?:approve|deny|new|recover|resend|retry|stop|update)\\b)|(`)/((?:approve|deny) [0-9a-z]{8}[ `])")
})

// marked returns text with the commands that it asks for as people can type them.
func marked(adapter Adapter, text string) string {
	switch marker, ok := adapter.(Marker); {
	case !ok || !strings.Contains(text, "/"):
		return text
	case text == session.HelpText:
		return strings.ReplaceAll(text, "/", marker.CommandMark())
	default:
		return asksForCommand().ReplaceAllString(text, "${1}${3}"+marker.CommandMark()+"${2}${4}")
	}
}
