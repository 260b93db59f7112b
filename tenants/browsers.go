package tenants

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	browserPrefix = "hfb_"
	// browsersMax is how many browsers one key, or the operator, may have signed in. One more ends the oldest.
	browsersMax = 20
	// tenantBrowsersMax is the same for all of a tenant's keys. Each sign-in writes them all again.
	tenantBrowsersMax = 2 * keysMax
)

// storedBrowser is a token that stands for a key, or for the operator's token, until it expires.
type storedBrowser struct {
	Digest  digest    `json:"digest"`
	Key     string    `json:"key,omitempty"` // its id; empty for the operator
	Expires time.Time `json:"expires"`
}

// Browser is a browser's token that has been shown.
type Browser struct {
	// Pass is that of the key that it stands for, or nil if it stands for the operator.
	Pass    *Pass
	Expires time.Time

	digest digest
}

// browserDigest binds the operator's browsers to the operator's token, so that they end when that changes.
func browserDigest(token string, pass *Pass, operatorToken string) digest {
	if pass == nil {
		return digestOf(operatorToken + " " + token)
	}
	return digestOf(token)
}

// FindBrowser returns the browser that has a token, or nil.
func (r *Registry) FindBrowser(token, operatorToken string) *Browser {
	if !strings.HasPrefix(token, browserPrefix) {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	browser := cmp.Or(r.browsers[digestOf(token)], r.browsers[browserDigest(token, nil, operatorToken)])
	if browser == nil || !r.runtime.Scheduler.Now().Before(browser.Expires) {
		return nil
	}
	return browser
}

// SignIn makes a browser's token for a key or, with no pass, for the operator. Only its hash is stored.
func (r *Registry) SignIn(ctx context.Context, pass *Pass, operatorToken string, expires time.Time) (token string, _ error) {
	token = browserPrefix + rand.Text()
	added := storedBrowser{Digest: browserDigest(token, pass, operatorToken), Expires: expires}
	if pass != nil {
		added.Key = pass.ID
	}
	_, err := r.browserOrder(ctx, pass.owner(), browserEdit{Add: &added})
	return token, err
}

// join adds b to a tenant's browsers, which are oldest first, and ends one that it has no room beside.
func (b storedBrowser) join(browsers []storedBrowser) []storedBrowser {
	var siblings []int
	for i, other := range browsers {
		if other.Key == b.Key {
			siblings = append(siblings, i)
		}
	}
	switch {
	case len(siblings) >= browsersMax:
		browsers = slices.Delete(browsers, siblings[0], siblings[0]+1)
	case len(browsers) >= tenantBrowsersMax:
		browsers = browsers[1:]
	}
	return append(browsers, b)
}

// SignOut returns once a browser's token has stopped working.
func (r *Registry) SignOut(ctx context.Context, browser *Browser) error {
	_, err := r.browserOrder(ctx, browser.Pass.owner(), browserEdit{Remove: browser.digest})
	return err
}

// owner returns the tenant whose record has a pass's browsers. No pass stands for the operator.
func (p *Pass) owner() persistence.Tenant {
	if p == nil {
		return persistence.DefaultTenant
	}
	return p.Tenant
}

// browserEdit signs one browser in or out.
type browserEdit struct {
	Add    *storedBrowser `json:"add,omitempty"`
	Remove digest         `json:"remove,omitempty"`
}

// editBrowsers also drops those that no longer work.
func (r *Registry) editBrowsers(ctx context.Context, tenant persistence.Tenant, edit browserEdit) error {
	return r.change(ctx, tenant, false, func(ctx context.Context, e *entry) error {
		next, now := *e.stored.Load(), r.runtime.Scheduler.Now()
		if err := next.idle(); err != nil {
			return err
		}
		passes := r.passesByID(e)
		next.Browsers = slices.DeleteFunc(slices.Clone(next.Browsers), func(b storedBrowser) bool {
			return !now.Before(b.Expires) || b.Key != "" && passes[b.Key] == nil || b.Digest == edit.Remove
		})
		if edit.Add != nil {
			next.Browsers = edit.Add.join(next.Browsers)
		}
		return r.write(ctx, e, &next)
	})
}

func (r *Registry) passesByID(e *entry) map[string]*Pass {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return byID(e.passes)
}

func byID(passes []*Pass) map[string]*Pass {
	found := make(map[string]*Pass, len(passes))
	for _, pass := range passes {
		found[pass.ID] = pass
	}
	return found
}

// admitBrowsers ties a tenant's browsers to its passes as they now are. The registry is locked.
func (r *Registry) admitBrowsers(e *entry) {
	for _, known := range e.browsers {
		delete(r.browsers, known)
	}
	e.browsers = nil

	stored := cmp.Or(e.stored.Load(), &record{}).Browsers
	if len(stored) == 0 {
		return
	}
	passes := byID(e.passes)
	for _, b := range stored {
		if pass := passes[b.Key]; pass != nil || b.Key == "" && e.name == persistence.DefaultTenant {
			e.browsers, r.browsers[b.Digest] = append(e.browsers, b.Digest), &Browser{Pass: pass, Expires: b.Expires, digest: b.Digest}
		}
	}
}
