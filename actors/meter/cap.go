package meter

import (
	"fmt"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
)

// warnAt is the share of a cap at which owners are told.
const warnAt = 0.8

// Cap is a limit that is set, and how much of it is used.
type Cap struct {
	Key    string  `json:"key" doc:"Under limits in the config, or under a tenant's quotas."`
	Period string  `json:"period" doc:"The day or month."`
	Used   float64 `json:"used" doc:"US dollars or tokens."`
	Limit  float64 `json:"limit"`
	Quota  bool    `json:"quota,omitempty" doc:"Whether it is a hosted tenant's."`
}

// Reached reports whether no more calls are made.
func (c Cap) Reached() bool { return c.Used >= c.Limit }

// near reports whether owners should hear of it.
func (c Cap) near() bool { return c.Used >= warnAt*c.Limit }

// ID is the same until the period ends or the limit changes.
func (c Cap) ID() string { return fmt.Sprint(c.Key, " ", c.Period, " ", c.Limit) }

func (c Cap) path() string {
	if c.Quota {
		return "quotas." + c.Key
	}
	return "limits." + c.Key
}

// Refusal says why no more calls are made.
func (c Cap) Refusal() string {
	renewed := "at midnight"
	if c.monthly() {
		renewed = "with the next month"
	}
	return fmt.Sprintf("the cap `%s` is reached; it is renewed %s, or the operator can raise it", c.path(), renewed)
}

func (c Cap) monthly() bool { return c.Period == monthOf(c.Period) }

func (c Cap) String() string {
	amounts := fmt.Sprintf("%.0f of %.0f tokens", c.Used, c.Limit)
	if strings.HasSuffix(c.Key, "cost") {
		amounts = agent.Dollars(c.Used) + " of " + agent.Dollars(c.Limit)
	}
	return fmt.Sprintf("%.0f%% of `%s` is used, %s", 100*c.Used/c.Limit, c.path(), amounts)
}

func monthOf(day string) string { return day[:len("2006-01")] }
