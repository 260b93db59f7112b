package openai

import (
	"net/url"
	"strings"
)

// dialect is what one vendor needs in a request and others would refuse. It
// follows from the endpoint alone, so a message's encoding holds for every model
// of its provider. Responses need none: every form is accepted from any server.
type dialect int

const (
	dialectCommon dialect = iota
	dialectOpenAI
	dialectDeepSeek
	dialectGemini
)

// unsignedCall stands in for the thought signature of a call that Gemini did not sign.
const unsignedCall = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func dialectOf(endpoint *url.URL) dialect {
	within := func(domain string) bool {
		return strings.HasSuffix("."+strings.ToLower(endpoint.Hostname()), "."+domain)
	}
	switch {
	case within("openai.com"), within("openai.azure.com"):
		return dialectOpenAI
	case within("deepseek.com"):
		return dialectDeepSeek
	case within("googleapis.com"), strings.Contains(endpoint.Path, "/v1beta/openai/"):
		return dialectGemini
	}
	return dialectCommon
}

// outputLimitField names the output limit. OpenAI's reasoning models refuse
// max_tokens, through a proxy too, and many other servers know no other name.
func (d dialect) outputLimitField(model string) string {
	if d == dialectOpenAI || generation(model, "o") >= 1 || generation(model, "gpt-") >= 5 {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// generation returns the digit that follows family in a model's name, or 0.
func generation(model, family string) int {
	rest, found := strings.CutPrefix(model, family)
	if !found || rest == "" || rest[0] < '0' || rest[0] > '9' {
		return 0
	}
	return int(rest[0] - '0')
}
