package telegram

import (
	"context"
	"errors"

	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// Probe implements [channels.Prober]. It does not poll, which would end the gateway's own poll.
func (a *adapter) Probe(ctx context.Context) error {
	defer a.sides.Rest()
	switch _, failed := call[user](ctx, a.sides, "getMe", struct{}{}, platform.CallTimeout); {
	case failed == nil:
		return nil
	case failed.badToken():
		return errors.New(tokenDetail(failed))
	default:
		return platform.NoAnswer("Telegram", failed.reason)
	}
}
