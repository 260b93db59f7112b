package drill

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
)

// approvalsGap is how often the operator looks for calls that wait.
const approvalsGap = 50 * time.Millisecond

func (d *drill) client() *client.Client {
	return client.New(config.Client{URL: d.gateway.URL, Token: d.gateway.Token()})
}

// operate decides, through the API, on the approvals of sessions that have no chat.
func (d *drill) operate(ctx context.Context) {
	gateway := d.client()
	verdicts := map[string]bool{}

	// A request that fails has met a restart. What it was for is still listed afterwards.
	for pause(ctx.Done(), approvalsGap) {
		list, _ := gateway.Approvals(ctx)
		for _, approval := range list.Approvals {
			if approval.Session.Route() != nil || d.ledger.askedInChat(approval.Arguments) {
				continue
			}
			if _, known := verdicts[approval.ID]; !known {
				verdicts[approval.ID] = d.ledger.decide(approval.Arguments)
			}
			if verdicts[approval.ID] {
				_, _ = gateway.Approve(ctx, approval.ID, false)
			} else {
				_, _ = gateway.Deny(ctx, approval.ID)
			}
		}
	}
}

// runVerb runs the binary as the operator would, and returns what it printed.
func (d *drill) runVerb(ctx context.Context, verb string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, d.Patience)
	defer cancel()

	output, err := d.gateway.Command(ctx, verb).CombinedOutput()
	text := strings.TrimSpace(string(output))
	if err != nil {
		return "", fmt.Errorf("`holdfast %s`: %w: %s", verb, err, text)
	}
	return text, nil
}

// showRecovery tells the table of `holdfast recovery`, without the lines around it.
func (d *drill) showRecovery(ctx context.Context) error {
	text, err := d.runVerb(ctx, "recovery")
	if err != nil {
		return err
	}
	d.narrate("operator", "$ holdfast recovery")
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines)-1; i++ {
		d.narrate("operator", "  %s", lines[i])
	}
	return nil
}
