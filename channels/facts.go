package channels

import (
	"context"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// fact is something that a host has committed, for its account and the log.
type fact interface{ observe(*account) }

type (
	strangerIgnored struct{ sender string }
	pairingsChanged []Paired
)

func (l listener) Observe(f fact) {
	f.observe(l.account)
	if paired, ok := f.(pairingsChanged); ok && l.account.tenant == persistence.DefaultTenant {
		l.hosts.rolls.TellOthers(roll{Channel: l.account.id, Paired: paired})
	}
}

func (f Health) observe(a *account) { a.report(context.Background(), f) }

func (f pairingsChanged) observe(a *account) { a.paired.Store((*[]Paired)(&f)) }

func (f stopped) observe(a *account) {
	a.log.WithError(f.err).Error("the adapter stopped listening; it is started again after a pause")
}

func (f PairingRequest) observe(a *account) {
	a.log.WithField("sender", f.Sender).Info("a stranger asks to pair; see `holdfast pairing list`")
}

func (f strangerIgnored) observe(a *account) {
	a.log.WithField("sender", f.sender).Warn("ignored a stranger, since too many wait to pair; see `holdfast pairing list`")
}
