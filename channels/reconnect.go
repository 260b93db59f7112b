package channels

import "time"

// idleLook is how often a host that is to reconnect looks whether its sends have ended.
const idleLook = 250 * time.Millisecond

// Reconnect has every channel drop its connections and listen anew from its cursor, as soon
// as it is sending nothing. Until it is up again its status says so, and replies wait.
func (hs *Hosts) Reconnect() {
	for _, tenant := range hs.accounts.tenants() {
		for _, a := range hs.accounts.configured(tenant) {
			a.stale.Store(true)
			hs.rouse(a)
		}
	}
}

// dropIfStale waits for sends, since one that shares the listener's connection would be left in doubt.
func (h *host) dropIfStale(tx *tx) {
	h.idleBy = time.Time{}
	switch {
	case !h.stale.Load():
	case h.sending.Load() > 0:
		h.idleBy = tx.Now.Add(idleLook)
	default:
		h.stale.Store(false)
		tx.Cancel()
		h.listening, h.retry, h.failures = nil, time.Time{}, 0
	}
}
