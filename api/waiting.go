package api

import (
	"net/http"
	"strings"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Waiting stands in for the API of a gateway that cannot open its store yet. It is alive, and refuses all else.
// Nobody can be identified without the store, so nobody is told the cause, which names its address and user.
func Waiting() http.Handler {
	refusal := &problem{
		status: http.StatusServiceUnavailable, code: CodeDatabaseMissing,
		message: "the gateway is starting, and its database cannot be reached; send the request again in a while",
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == "/healthz":
			writeJSON(w, http.StatusOK, Readiness{Status: "ok"})
		case path == "/readyz":
			writeJSON(w, http.StatusServiceUnavailable, Readiness{Status: unavailable, Problems: []string{persistence.ErrUnavailable.Error() + "; the log says why"}})
		case strings.HasPrefix(path, "/v1/"):
			refusal.writeOpenAI(w)
		default:
			refusal.writeNative(w)
		}
	})
}
