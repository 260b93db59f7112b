package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

// secretBytesMin keeps stand-ins for a key, such as "none" or "ollama", from
// being blanked out of ordinary text.
const secretBytesMin = 8

// Redactor returns what blanks secrets out of a text, as they are and as they stand in a JSON string.
func Redactor(secrets []string) func(text string) string {
	var pairs []string
	// The longest come first, since one may begin another.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(secret) >= secretBytesMin {
			quoted := plainjson.Encode(secret)
			pairs = append(pairs, secret, "[secret]", string(quoted[1:len(quoted)-1]), "[secret]")
		}
	}
	return strings.NewReplacer(pairs...).Replace
}
