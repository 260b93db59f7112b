package delivery

import (
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Result is where a piece stands.
type Result string

// The results. All but the first are final, until a resend.
const (
	ResultQueued    Result = "queued"
	ResultSent      Result = "sent"
	ResultCancelled Result = "cancelled" // by a hook
	ResultUnknown   Result = "unknown"
	ResultFailed    Result = "failed"
	ResultExpired   Result = "expired"
)

// Receipt is the record of one piece. It holds none of its text.
type Receipt struct {
	Delivery string    `json:"delivery"`
	Number   string    `json:"number"`
	Class    Class     `json:"class"`
	Route    Route     `json:"route"`
	From     Origin    `json:"from,omitzero"`
	Queued   time.Time `json:"queued"`

	Result    Result    `json:"result" enum:"queued,sent,cancelled,unknown,failed,expired"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason,omitempty"`
	MessageID string    `json:"message_id,omitempty"`
	// Batch is set if the piece was held.
	Batch string `json:"batch,omitempty"`
}

func receiptKey(p *piece) persistence.Key {
	return persistence.NewKey("receipt", p.Delivery, p.Number)
}

// putReceipt completes a receipt from its piece, and writes it.
func putReceipt(w *actors.Writes, p *piece, r Receipt) Receipt {
	r.Delivery, r.Number, r.Class, r.Route, r.From, r.Queued, r.Time = p.Delivery, p.Number, p.Class, p.Route, p.From, p.Queued, w.Now
	expires := w.Now.Add(receiptFor)
	if r.Result == ResultSent {
		expires = w.RecordExpiry(heldFor)
	}
	w.Put(persistence.Record{Key: receiptKey(p), Value: actors.Encode(r), Expires: expires})
	return r
}
