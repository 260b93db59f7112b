package discord

import (
	"context"
	"errors"
	"net/http"

	"github.com/holdfast-gateway/holdfast/channels/platform"
)

// Probe implements [channels.Prober]. It asks where the socket is, and spends none of the day's sessions.
func (a *adapter) Probe(ctx context.Context) error {
	defer a.client.Rest()
	switch _, failed := a.do(ctx, request{route: route{kind: "gateway"}, path: "/gateway/bot"}); {
	case failed == nil:
		return nil
	case failed.http == http.StatusUnauthorized:
		return errors.New(tokenDetail) //nolint:staticcheck // It starts with a name.
	default:
		return platform.NoAnswer(service, failed.Reason)
	}
}
