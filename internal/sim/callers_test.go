package sim

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
)

// exchange is an HTTP request on its way through the gateway's handler.
type exchange struct {
	*httptest.ResponseRecorder
	p    *process
	name string
	// then gets the response, or nil if the connection was lost.
	then func(*httptest.ResponseRecorder)
}

// WriteHeader has a gate, since an answer wakes its handler in the middle of a session's step.
func (e *exchange) WriteHeader(status int) {
	e.p.gate(e.name, "respond")
	e.ResponseRecorder.WriteHeader(status)
}

func (w *world) request(r *http.Request, then func(*httptest.ResponseRecorder)) {
	p := w.process
	if p == nil || p.gateway == nil {
		then(nil)
		return
	}
	w.seen["HTTP requests"]++
	e := &exchange{ResponseRecorder: httptest.NewRecorder(), p: p, name: fmt.Sprint("request ", w.seen["HTTP requests"]), then: then}
	p.exchanges = append(p.exchanges, e)
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", "application/json")

	ctx, hangUp := context.WithCancel(p.life)
	if w.strikes(0.1) {
		w.after(w.upTo(time.Second), "hang up", hangUp)
	}
	handler := p.gateway.Handler()
	go func() {
		defer hangUp()
		if p.gate(e.name, "arrive") {
			handler.ServeHTTP(e, r.WithContext(ctx))
		}
		if p.gate(e.name, "return") {
			p.exchanges = slices.DeleteFunc(p.exchanges, func(other *exchange) bool { return other == e })
			w.tell("%s %s %s: %d", r.Method, r.URL.Path, r.Header.Get("Idempotency-Key"), e.Code)
			then(e.ResponseRecorder)
		}
	}()
}

func newRequest(method, path, body string) *http.Request {
	r, err := http.NewRequest(method, "http://gateway"+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	return r
}

// operate makes one try at something for the operator.
func (w *world) operate(method, path string, succeeded func()) {
	w.request(newRequest(method, path, ""), func(response *httptest.ResponseRecorder) {
		if response != nil && response.Code < http.StatusMultipleChoices {
			succeeded()
		}
	})
}

// submit sends a job through the API. Now and then a second caller sends the same request.
func (w *world) submit(j *job) {
	w.callers++
	w.after(0, "submit", func() { w.try(j) })
	if w.chance(0.2) {
		w.callers++
		w.saw("repeated: a request")
		w.after(w.upTo(pick(w.dice, 0, 3*time.Second)), "submit", func() { w.try(j) })
	}
}

// try sends a job under its key until the gateway's answer is final.
func (w *world) try(j *job) {
	r := newRequest(http.MethodPost, api.Prefix+"/sessions/"+string(j.place.session)+"/messages", fmt.Sprintf(`{"text":%q}`, j.text))
	if j.place.completions {
		r = newRequest(http.MethodPost, "/v1/chat/completions", fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":%q}]}`, agentID, j.text))
		_, key, _ := strings.Cut(string(j.place.session), ":api:")
		r.Header.Set("X-Session-Key", key)
	}
	r.Header.Set("Idempotency-Key", j.name)
	if j.input != nil {
		w.saw("repeated: a request that was stored")
	}

	w.request(r, func(response *httptest.ResponseRecorder) {
		if response == nil || response.Header().Get("X-Should-Retry") == "true" {
			w.after(w.upTo(3*time.Second), "retry", func() { w.try(j) })
			return
		}
		w.callers--
		w.answered(j, response)
	})
}

// answered compares a final response with the store.
func (w *world) answered(j *job, response *httptest.ResponseRecorder) {
	body := decode[struct {
		ID, Turn, Type string
		Choices        []struct{ Message struct{ Content string } }
		Error          struct{ Code string }
	}](w, response.Body.Bytes())

	if response.Code >= http.StatusBadRequest {
		code := body.Type + body.Error.Code
		w.saw("API: " + code)
		ended := j.input != nil && j.input.end != nil && code == "turn_"+string(j.input.end.End.Status)
		w.must(ended || code == "session_tombstoned" || (!j.spoken && strings.HasPrefix(code, "turn_")), oneVisibleEnd, "%s gets %s", j.name, response.Body)
		if j.place.session != "" {
			w.heed(j.place, response.Body.String())
		}
		return
	}

	turn := body.Turn + strings.TrimPrefix(body.ID, "chatcmpl-")
	in := w.inputs[turn]
	if in == nil {
		w.must(false, acknowledgedIsStored, "%s is acknowledged as turn %s, which is not stored", j.name, turn)
		return
	}
	w.admitted(j, in)
	if !j.place.completions {
		w.saw("API: a message acknowledged")
		return
	}
	w.saw("API: a completion answered")
	same := in.end != nil && in.end.End.Status == agent.TurnAnswered && strings.HasPrefix(body.Choices[0].Message.Content, in.end.Text())
	w.must(same, oneVisibleEnd, "%s gets an answer that is not the stored one: %s", j.name, response.Body)
}
