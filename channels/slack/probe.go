package slack

import (
	"context"
	"fmt"

	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// Probe implements [channels.Prober]. It opens no socket, which Slack would give a share of the events.
func (a *adapter) Probe(ctx context.Context) error {
	defer a.client.Rest()
	switch failed := a.call(ctx, form("auth.test", nil), &verdict{}); {
	case failed == nil:
		return nil
	case failed.badToken:
		return fmt.Errorf("the token is refused (%s); %s", failed.Reason, tokenCure)
	default:
		return platform.NoAnswer(service, failed.Reason)
	}
}
