package matrix

import (
	"context"
	"fmt"

	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// Probe implements [channels.Prober].
func (a *adapter) Probe(ctx context.Context) error {
	defer a.reads.Rest()
	switch _, failed := a.self(ctx); {
	case failed == nil:
		return nil
	case failed.ofAccount():
		return fmt.Errorf("the homeserver refuses the account (%s); set this channel's token to a current access token of the bot", failed.Reason)
	default:
		return platform.NoAnswer(service, failed.Reason)
	}
}
