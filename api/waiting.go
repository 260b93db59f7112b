package api

import (
	"net/http"
	"strings"
)

// Waiting stands in for the API of a gateway that cannot open its store yet. It is alive, and refuses all else.
// Nobody can be identified without the store, so only /readyz tells more of the cause than that.
func Waiting(cause func() error) http.Handler {
	refusal := &problem{
		status: http.StatusServiceUnavailable, code: "store_unavailable",
		message: "the gateway is starting, and its database cannot be reached; send the request again in a while",
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == "/healthz":
			writeJSON(w, http.StatusOK, Readiness{Status: "ok"})
		case path == "/readyz":
			writeJSON(w, http.StatusServiceUnavailable, Readiness{Status: unavailable, Problems: []string{cause().Error()}})
		case strings.HasPrefix(path, "/v1/"):
			refusal.writeOpenAI(w)
		default:
			refusal.writeNative(w)
		}
	})
}
