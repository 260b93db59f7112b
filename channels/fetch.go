package channels

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// fetchPatience is how long a fetch waits for its account, as just after a boot.
	fetchPatience = 10 * time.Second
	// fetchTime bounds a download, whatever limits its adapter sets.
	fetchTime = 10 * time.Minute
)

// FetchError says why an attachment could not be fetched.
type FetchError struct {
	// Reason is for the chat's user, to follow "I could not read that photo: ". It holds no secret.
	Reason string
	// Passing says that a later try may work.
	Passing bool
}

func (e FetchError) Error() string { return e.Reason }

// Temporary reports whether a later try may work.
func (e FetchError) Temporary() bool { return e.Passing }

// TooLarge is the error for an attachment of more than limit bytes.
func TooLarge(limit int64) FetchError {
	return FetchError{Reason: fmt.Sprintf("it is larger than the %d MB that I can receive here; send a smaller one, or a link to it", limit>>20)}
}

// Fetch makes one try to download an attachment that came in on a channel.
func (as *Accounts) Fetch(ctx context.Context, tenant persistence.Tenant, channel string, attachment agent.Attachment) ([]byte, error) {
	a := as.get(tenant, channel)
	fetcher, err := a.fetcher(ctx, attachment)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	switch data, err := a.fetch(ctx, fetcher, attachment); {
	case err != nil && ctx.Err() != nil:
		return nil, FetchError{Reason: "the download did not finish in time", Passing: true}
	case err != nil:
		return nil, err
	case len(data) > agent.AttachmentBytesMax:
		return nil, TooLarge(agent.AttachmentBytesMax)
	default:
		return data, nil
	}
}

// fetcher returns the adapter once it is connected. What can never work is refused without a wait.
func (a *account) fetcher(ctx context.Context, attachment agent.Attachment) (Fetcher, error) {
	wired := a.wiring.Load()
	if wired == nil {
		return nil, FetchError{Reason: "the channel that it came by is no longer set up"}
	}
	fetcher, ok := wired.adapter.(Fetcher)
	switch {
	case !ok:
		return nil, FetchError{Reason: "I cannot download files in this chat"}
	case attachment.Bytes > agent.AttachmentBytesMax:
		return nil, TooLarge(agent.AttachmentBytesMax)
	}

	patience, cancel := context.WithTimeout(ctx, fetchPatience)
	defer cancel()
	if now := a.await(patience); now == nil || now.link != wired.link {
		return nil, FetchError{Reason: "the channel that it came by is not connected", Passing: true}
	}
	return fetcher, nil
}
