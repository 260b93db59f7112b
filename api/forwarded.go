package api

import (
	"context"
	"net/http"
)

type forwardedKey struct{}

// Forwarded marks a request as one that another node has passed on.
func Forwarded(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), forwardedKey{}, true))
}
