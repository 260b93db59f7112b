package channels

import (
	"context"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Keeper is an [Inbox] that stores files, for a platform that hands them over with
// the message and cannot be asked for them later. The host's inbox is one.
type Keeper interface {
	// Keep returns once a file of a message is on disk, so call it before Accept. It stores
	// none for a message that would start no turn, or whose tenant has no room.
	Keep(ctx context.Context, message Inbound, data []byte) (persistence.BlobID, error)

	// Kept returns a file that came in or is going out, or [persistence.ErrNoBlob].
	Kept(ctx context.Context, id persistence.BlobID) ([]byte, error)
}

var _ Keeper = inbox{}

func (in inbox) Keep(ctx context.Context, message Inbound, data []byte) (persistence.BlobID, error) {
	if in.account.ignores(message) {
		return persistence.NewBlobID(data)
	}
	if err := in.hosts.runtime.Ready(); err != nil {
		return "", err
	}
	usage := in.hosts.quotas.Of(in.account.tenant)
	if err := usage.Prepare(ctx); err != nil {
		return "", err
	}
	if usage.CheckStorage() != nil {
		return persistence.NewBlobID(data) // Its chat hears why when the message is refused.
	}
	usage.Stored(int64(len(data)))
	return in.hosts.runtime.Store.PutBlob(ctx, in.account.tenant, data)
}

func (in inbox) Kept(ctx context.Context, id persistence.BlobID) ([]byte, error) {
	return in.hosts.runtime.Store.Blob(ctx, in.account.tenant, id)
}

// ignores reports whether a message is known to be a stranger's, or talk that is not for the
// bot. If that changes before it is admitted, its sender is told that the file is missing.
func (a *account) ignores(message Inbound) bool {
	wired, paired := a.wiring.Load(), a.paired.Load()
	if wired == nil || paired == nil {
		return false
	}
	return roleOf(wired.settings, *paired, message.SenderID) == "" || !hears(wired.settings, message.Chat, message)
}
