package config

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// Secrets returns every key, token and URL password in c. The longest come
// first, so that redacting them in order leaves no part of one that contains
// another. A generated token is among them once it is put in c.Auth.Token.
func (c Config) Secrets() []string {
	secrets := c.Store.passwords()
	eachValue(reflect.ValueOf(c), nil, func(_ key, f field, value reflect.Value) {
		switch f.holds {
		case holdsSecret:
			secrets = append(secrets, textsOf(value)...)
		case holdsGrants:
			for _, grant := range value.Seq2() {
				_, secret, _ := strings.Cut(grant.String(), "=")
				secrets = append(secrets, secret)
			}
		case holdsURL, holdsPlace:
			if u, err := url.Parse(value.String()); err == nil {
				password, _ := u.User.Password()
				secrets = append(secrets, password)
			}
		}
	})

	secrets = slices.DeleteFunc(secrets, func(s string) bool { return s == "" })
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(secrets)
}
