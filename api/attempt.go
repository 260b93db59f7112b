package api

import (
	"maps"
	"net/http"
	"time"
)

// attempt is the response to one try. It drops one with [headerAgain], if there can be another.
type attempt struct {
	to         http.ResponseWriter
	header     http.Header
	repeatable bool
	relayed    bool // it comes from another node, whose deadlines do not reach this connection

	begun, refused bool
}

func (a *attempt) Header() http.Header         { return a.header }
func (a *attempt) Unwrap() http.ResponseWriter { return a.to }

func (a *attempt) WriteHeader(status int) {
	if a.begun || status < http.StatusOK {
		return
	}
	a.begun, a.refused = true, a.repeatable && a.header.Get(headerAgain) != ""
	if !a.refused {
		a.header.Del(headerAgain)
		maps.Copy(a.to.Header(), a.header)
		a.to.WriteHeader(status)
	}
}

func (a *attempt) Write(p []byte) (int, error) {
	if a.WriteHeader(http.StatusOK); a.refused {
		return len(p), nil
	}
	defer a.hurry()()
	return a.to.Write(p)
}

func (a *attempt) FlushError() error {
	if a.WriteHeader(http.StatusOK); a.refused {
		return nil
	}
	defer a.hurry()()
	return http.NewResponseController(a.to).Flush()
}

// hurry limits how long a caller that does not read can hold up one write.
func (a *attempt) hurry() (done func()) {
	if !a.relayed {
		return func() {}
	}
	control := http.NewResponseController(a.to)
	_ = control.SetWriteDeadline(time.Now().Add(writePatience)) // A server that cannot set deadlines has its own.
	return func() { _ = control.SetWriteDeadline(time.Time{}) }
}
