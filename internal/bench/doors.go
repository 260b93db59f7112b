package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

// door is a way for a person to say something in plain ASCII to the agent, and get its answer.
// Where that may come in parts, the mark is in the last.
type door func(ctx context.Context, person int, text, mark string) (answer string, err error)

func keyOf(person int) string { return fmt.Sprint("person-", person) }

func sessionOf(person int) session.Name { return session.Name("main:api:" + keyOf(person)) }

// call returns the body of a 200. It is left as it is, since parsing takes time from the gateway.
func (r *rig) call(ctx context.Context, method, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.entrance()+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + r.token}, "Content-Type": {"application/json"}}
	response, err := r.http.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s %s: %s: %.500s", method, path, response.Status, answer)
	}
	return string(answer), err
}

func (r *rig) completions(stream bool) door {
	return func(ctx context.Context, person int, text, _ string) (string, error) {
		body := fmt.Sprintf(`{"model":"main","user":%q,"stream":%t,"messages":[{"role":"user","content":%q}]}`, keyOf(person), stream, text)
		return r.call(ctx, http.MethodPost, "/v1/chat/completions", body)
	}
}

func (r *rig) native(ctx context.Context, person int, text, _ string) (string, error) {
	return r.send(ctx, keyOf(person), text)
}

func (r *rig) send(ctx context.Context, key, text string) (string, error) {
	return r.call(ctx, http.MethodPost, api.Prefix+"/sessions/"+key+"/messages?wait=3600", fmt.Sprintf(`{"text":%q}`, text))
}

// events follows the session while it answers, as the Control UI and `holdfast chat` do.
func (r *rig) events() door {
	var seen sync.Map // the newest entry's number, by person
	return func(ctx context.Context, person int, text, _ string) (string, error) {
		after, _ := seen.LoadOrStore(person, uint64(0))
		stream, err := r.api.Follow(ctx, sessionOf(person), after.(uint64))
		if err != nil {
			return "", err
		}
		defer stream.Close()

		_, err = r.api.Send(ctx, sessionOf(person), client.Message{Text: text})
		for err == nil {
			var event session.Event
			if event, err = stream.Next(); event.Entry != nil && event.Entry.End != nil {
				seen.Store(person, event.Entry.Seq)
				return event.Entry.Text(), nil
			}
		}
		return "", err
	}
}
