package agent

import (
	"context"
	"errors"
)

// ErrKeyUntested is a [Prober]'s answer when its server is there, but has no free call.
var ErrKeyUntested = errors.New("the server lists no models")

// Prober is a [Provider] that `holdfast doctor` can test.
type Prober interface {
	// Probe makes one request that costs no tokens. Its error names cause and remedy, and no secret.
	Probe(ctx context.Context) error
}
