package openai

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/holdfast-gateway/holdfast/agent"
)

// quoteRunesMax bounds the outside text in a reason, which is shown in a chat.
const quoteRunesMax = 200

var errFiltered = errors.New("stopped by a content filter")

// explain turns any failure into one for the caller and for people. All text
// from outside passes through [provider.quote] on the way.
func (p *provider) explain(err error, model string) *agent.ModelError {
	if explained, ok := errors.AsType[*agent.ModelError](err); ok {
		return explained
	}
	if complaint, ok := errors.AsType[*complaint](err); ok {
		explained := p.explainComplaint(complaint, model)
		explained.RetryAfter = complaint.retryAfter
		return explained
	}

	switch {
	case isA[cutError](err):
		return p.fail(agent.Cut, "sent an incomplete response: %s", p.quote(err.Error()))
	case errors.Is(err, errNoFirstToken):
		return p.fail(agent.Stalled, "did not begin to answer within %s; for a slow model, raise %s",
			p.firstTokenTimeout, p.key("first_token_timeout"))
	case errors.Is(err, errIdle):
		return p.fail(agent.Stalled, "sent no more of its answer for %s; for a slow model, raise %s",
			p.idleTimeout, p.key("idle_timeout"))
	case errors.Is(err, errFiltered):
		return p.fail(agent.Rejected, "stopped the answer with its content filter")
	case errors.Is(err, errNotChat):
		return p.fail(agent.Unusable, "did not answer as a Chat Completions server; check %s, which often ends in /v1",
			p.key("base_url"))
	case isA[*tls.CertificateVerificationError](err), isA[tls.RecordHeaderError](err):
		return p.fail(agent.Unusable, "has no trusted TLS connection (%s); check %s",
			p.quote(err.Error()), p.key("base_url"))
	}
	return p.fail(agent.Transient, "could not be reached (%s); if this lasts, check %s",
		p.quote(err.Error()), p.key("base_url"))
}

func (p *provider) explainComplaint(c *complaint, model string) *agent.ModelError {
	said := p.quote(cmp.Or(c.message, c.labels))
	if c.status != 0 {
		said = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", c.status, said), ": ")
	}
	said = cmp.Or(said, "no details")

	switch c.cause(model) {
	case causeKey: // Its words are left out: servers quote the ends of the key.
		return p.fail(agent.Unusable, "refused the API key; check %s", p.key("api_key"))
	case causeForbidden:
		return p.fail(agent.Unusable, "denied access (%s); check what %s may use", said, p.key("api_key"))
	case causeCredit:
		return p.fail(agent.Unusable, "has no credit left (%s); add some, or change %s", said, p.key("api_key"))
	case causeModel:
		return p.fail(agent.Unusable, "has no model %q (%s); check agents.<id>.model", model, said)
	case causeNoTools:
		return p.fail(agent.Unusable, "cannot call tools with %q (%s); turn them on at the server, or change agents.<id>.model",
			model, said)
	case causeURL:
		if c.status/100 == 3 {
			return p.fail(agent.Unusable, "redirected the request (HTTP %d); set %s to the final address",
				c.status, p.key("base_url"))
		}
		return p.fail(agent.Unusable, "does not serve the request (%s); check %s and agents.<id>.model",
			said, p.key("base_url"))
	case causeOverflow:
		return p.fail(agent.Overflow, "found the conversation too long for the model (%s)", said)
	case causeContent:
		return p.fail(agent.Rejected, "refused the request (%s)", said)
	case causeRateLimit:
		return p.fail(agent.Transient, "is limiting requests (%s)", said)
	}
	return p.fail(agent.Transient, "failed (%s)", said)
}

func (p *provider) fail(failure agent.Failure, format string, args ...any) *agent.ModelError {
	return &agent.ModelError{Failure: failure, Reason: "provider " + p.id + " " + fmt.Sprintf(format, args...)}
}

func (p *provider) key(name string) string { return "providers." + p.id + "." + name }

// quote makes outside text one short line with no secret in it. Secrets go
// first, since shortening could leave half of one.
func (p *provider) quote(text string) string {
	if p.secrets != nil {
		text = p.secrets.ReplaceAllLiteralString(text, "[redacted]")
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > quoteRunesMax {
		return string(line[:quoteRunesMax]) + "…"
	}
	return string(line)
}

// secretsOf matches the key and whatever in the URL may be a credential, as
// written or escaped.
func secretsOf(key string, endpoint *url.URL) *regexp.Regexp {
	secrets := []string{key}
	if user := endpoint.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, user.Username(), password, basicToken(user))
	}
	for _, values := range endpoint.Query() {
		secrets = append(secrets, values...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // One may hold another.

	var patterns []string
	for _, secret := range secrets {
		pattern := regexp.QuoteMeta(strings.ToValidUTF8(secret, "\ufffd")) + "|" + regexp.QuoteMeta(url.QueryEscape(secret))
		switch {
		case secret == "":
		case len(secret) < 4: // A stand-in key such as "x" is part of many words.
			patterns = append(patterns, `\b(?:`+pattern+`)\b`)
		default:
			patterns = append(patterns, pattern)
		}
	}
	if patterns == nil {
		return nil
	}
	return regexp.MustCompile(strings.Join(patterns, "|"))
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
