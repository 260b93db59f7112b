package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	signInPath = "/sign-in"
	linkLife   = 2 * time.Minute
	codeLength = 26
	// browserLife is how long a browser stays signed in.
	browserLife = 30 * 24 * time.Hour
)

// Link lets one browser sign in as whoever asked for it.
type Link struct {
	Code    string    `json:"code" doc:"The bearer token of one request to sign in. The Control UI takes it at /#/sign-in?code=CODE."`
	Expires time.Time `json:"expires"`
}

// BrowserToken is a bearer token with the authority of the key or token that it was traded for.
type BrowserToken struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

type codeHash [sha256.Size]byte

// links holds, for each code's hash, the token that asked for it. A code is then worth
// exactly what that token is by the time it is used. A restart ends them all.
type links struct{ tokens sync.Map }

func (l *links) add(token string) (code string) {
	code = rand.Text()[:codeLength]
	key := codeHash(sha256.Sum256([]byte(code)))
	l.tokens.Store(key, strings.Clone(token)) // It must not keep a long header in memory.
	time.AfterFunc(linkLife, func() { l.tokens.Delete(key) })
	return code
}

// take returns the token that a code stands for, once, or "".
func (l *links) take(_ context.Context, code codeHash) (string, error) {
	found, _ := l.tokens.LoadAndDelete(code)
	token, _ := found.(string)
	return token, nil
}

// redeem returns the token that a code stands for, whichever node has made it. Anything else comes back as it is.
func (s *server) redeem(ctx context.Context, code string) string {
	hash := sha256.Sum256([]byte(code))
	token, _ := s.links.take(ctx, hash)
	if token == "" && len(code) == codeLength && entranceOf(ctx) == nil {
		for _, theirs := range s.redeeming.AtOthers(ctx, hash) {
			token = cmp.Or(token, theirs)
		}
	}
	return cmp.Or(token, code)
}

func (r routes) signInRoutes() {
	anyone := followers().evenIdle()
	route(r, anyone, anywhere, http.MethodPost, "/links", "add-link", "Make a code that signs one browser in, within two minutes", r.addLink)
	route(r, anyone, atHome, http.MethodPost, signInPath, "sign-in", "Trade a link's code, a key or the token for a browser's token", r.signIn)
	route(r, anyone, atHome, http.MethodDelete, signInPath, "sign-out", "End the browser's token that the request carries", r.signOut)
}

func (r routes) addLink(_ context.Context, who caller, _ *struct{}) (*body[Link], error) {
	return &body[Link]{Link{Code: r.links.add(who.token), Expires: r.Runtime.Scheduler.Now().Add(linkLife)}}, nil
}

func (r routes) signIn(ctx context.Context, who caller, _ *struct{}) (*body[BrowserToken], error) {
	expires := r.Runtime.Scheduler.Now().Add(browserLife)
	if who.browser != nil {
		expires = who.browser.Expires // Or it could renew itself for ever.
	}
	token, err := r.Tenants.SignIn(ctx, who.key, who.operatorToken, expires)
	return &body[BrowserToken]{BrowserToken{Token: token, Expires: expires}}, err
}

func (r routes) signOut(ctx context.Context, who caller, _ *struct{}) (*struct{}, error) {
	if who.browser == nil {
		return nil, invalid("", "this request carries no browser's token; a key is ended with `holdfast keys revoke`")
	}
	return nil, r.Tenants.SignOut(ctx, who.browser)
}
