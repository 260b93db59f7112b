package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// TriesMax is how often one model request is made before its turn fails.
const TriesMax = 3

const (
	retryPauseFirst = 500 * time.Millisecond
	retryPauseMax   = 30 * time.Second // a provider that asks for more is not waited for
)

// Ask is the one retry layer: it repeats a request after a transient failure,
// and never a turn. Each try streams into a fresh draft.
func Ask(ctx context.Context, provider Provider, req *Request, draft func() func(text string)) (Response, error) {
	for try := 1; ; try++ {
		response, err := provider.Complete(ctx, req, draft())

		failed, _ := errors.AsType[*ModelError](err)
		if failed == nil || failed.Failure != Transient || try == TriesMax || failed.RetryAfter > retryPauseMax {
			return response, err
		}
		pause := retryPauseFirst << (2 * (try - 1))
		select {
		case <-time.After(max(failed.RetryAfter, pause+rand.N(pause/4))):
		case <-ctx.Done():
			return Response{}, ctx.Err()
		}
	}
}
