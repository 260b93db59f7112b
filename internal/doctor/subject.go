package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/tools/mcp"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// listedMax is how many findings of one sort a check spells out.
const listedMax = 20

// Subject is a gateway, running or not, as far as it could be opened.
type Subject struct {
	// Config has no StateDir if not even that could be read.
	Config config.Config
	// Rejected is why the config file cannot be used. LastGood says that Config is whole all the same.
	Rejected error
	LastGood bool

	Store    persistence.Store // nil if there is none, or if Unopened says why
	Unopened error
	Keyring  *keyring.Keyring

	Sandbox  func() sandbox.Support
	Provider func(id string, settings config.Provider) (agent.Provider, error)
	Adapter  func(settings config.Channel) (channels.Adapter, error)
	Node     func(config.Config) (actors.Cluster, error) // one that is never run

	Running *Running // nil if it is down
}

// Running is what only a running gateway knows.
type Running struct {
	Boot     guardian.Status
	Startup  []string
	Faults   []actors.Fault
	Channels []channels.Status
	MCP      []mcp.Status
	Tenants  []tenants.Tenant
	Peers    *Peers // nil unless it is a node
}

// Examine runs the checks that the subject allows, and blanks the config's secrets in what they find.
func (s Subject) Examine(ctx context.Context, fix bool) Report {
	if s.Store != nil {
		if err := s.Store.Ready(); errors.Is(err, persistence.ErrUnavailable) {
			s.Store, s.Unopened = nil, err // All else that reads it would only say the same.
		}
	}
	checks := []Check{{"config", s.checkConfig}}
	if s.Config.StateDir != "" {
		survey := sync.OnceValue(func() *survey { return s.survey(ctx) })
		checks = append(checks, Check{"permissions", s.checkPermissions}, Check{"disk", s.checkDisk}, Check{"store", func(context.Context) []Finding {
			return s.checkStore(survey)
		}})
		if s.Store != nil {
			checks = append(checks, Check{"restore", s.checkRestore}, Check{"breaker", s.checkBreaker}, Check{"tombstones", func(context.Context) []Finding {
				return survey().tombstones()
			}})
		}
		checks = append(checks, Check{"sandbox", s.checkSandbox})
	}
	if s.Rejected == nil || s.LastGood {
		checks = append(checks, Check{"models", s.checkModels}, Check{"channels", s.checkChannels}, Check{"mcp", s.checkMCP})
		checks = append(checks, s.clusterChecks()...)
	}

	report, blank := Run(ctx, fix, checks...), Blanker(s.Config.Secrets())
	for i, f := range report.Findings {
		report.Findings[i].Message, report.Findings[i].Cure = blank.Replace(f.Message), blank.Replace(f.Cure)
	}
	return report
}

// secretBytesLeast spares placeholders such as "x" and "none", which local servers take for a key.
const secretBytesLeast = 6

// Blanker returns what takes secrets out of a text. The longest must come first.
func Blanker(secrets []string) *strings.Replacer {
	var pairs []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= secretBytesLeast {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...)
}

func ok(format string, args ...any) []Finding {
	return []Finding{{Level: OK, Message: fmt.Sprintf(format, args...)}}
}

// FromError makes a finding of an error that ends with its remedy, after a semicolon. Any other gets the cure given.
func FromError(level Level, err error, cure string) Finding {
	text := err.Error()
	if at := strings.LastIndex(text, "; "); at > 0 && !strings.Contains(text[at:], "\n") {
		text, cure = text[:at], text[at+2:]
	}
	return Finding{Level: level, Message: text, Cure: cure}
}

// listed cuts a long list of like findings short.
func listed(found []Finding, cure string) []Finding {
	if len(found) <= listedMax {
		return found
	}
	return append(found[:listedMax:listedMax], Finding{Level: found[0].Level, Message: fmt.Sprintf("and %d more", len(found)-listedMax), Cure: cure})
}

// within returns the flag that has a command act in a tenant.
func within(tenant persistence.Tenant) string {
	if tenant == persistence.DefaultTenant {
		return ""
	}
	return " --tenant " + string(tenant)
}
