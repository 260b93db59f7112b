package platform

import (
	"net/url"
	"strings"
)

// ParseBase reads an api_url that paths are added to, and drops any slash at its end. It
// reports false for all but an http or https address with no user, query or fragment.
func ParseBase(address string) (*url.URL, bool) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(address), "/"))
	return base, err == nil && base.Host != "" && (base.Scheme == "http" || base.Scheme == "https") && !strings.ContainsAny(address, "@?#")
}

// IsToken reports whether text can go in a header as a token: it is ASCII with no space, and not empty.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
