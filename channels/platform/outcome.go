package platform

import (
	"net/http"
	"strconv"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
)

const (
	retryAfterUsual = time.Second
	retryAfterMax   = 24 * time.Hour
)

// Outcome returns what is known of a send that broke.
func (b *Broken) Outcome() delivery.Outcome {
	if b.Unsent {
		return delivery.Outcome{Status: delivery.Transient, Reason: b.Reason}
	}
	return delivery.Outcome{Status: delivery.Unknown, Reason: b.Reason}
}

// Refusal returns what a status that is no success says of a send, where the platform's own codes say no more.
func (r Response) Refusal(reason string) delivery.Outcome {
	switch {
	case r.Status == http.StatusTooManyRequests:
		return delivery.Outcome{Status: delivery.Wait, After: r.RetryAfter(), Reason: reason}
	case r.Status == http.StatusUnauthorized, r.Status == http.StatusRequestTimeout: // The operator may yet mend the token.
		return delivery.Outcome{Status: delivery.Transient, Reason: reason}
	case r.Status/100 == 3, r.Status/100 == 4:
		return delivery.Outcome{Status: delivery.Permanent, Reason: reason}
	}
	return delivery.Outcome{Status: delivery.Unknown, Reason: reason} // A server can fail after it has acted.
}

// RetryAfter returns the pause that the header of that name asks for, or a short one.
func (r Response) RetryAfter() time.Duration {
	seconds, _ := strconv.ParseFloat(r.Header.Get("Retry-After"), 64)
	if date, err := http.ParseTime(r.Header.Get("Retry-After")); err == nil {
		seconds = time.Until(date).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, retryAfterMax.Seconds()) * float64(time.Second))
	}
	return retryAfterUsual
}
