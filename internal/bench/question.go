package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	questionForm = "Bench question %d, in %d chunks?"
	filler       = "lorem "
)

// question asks a model for an answer of so many chunks, the last of which has its number.
type question struct{ number, chunks int }

func (q question) String() string { return fmt.Sprintf(questionForm, q.number, q.chunks) }

// mark is in words that no platform takes for markup.
func (q question) mark() string { return fmt.Sprintf("answer%dend", q.number) }

func (q question) answer() string { return strings.Repeat(filler, q.chunks-1) + q.mark() }

// lastQuestion finds the newest in a message, or in a whole request.
func lastQuestion(text []byte) (q question, ok bool) {
	start, _, _ := strings.Cut(questionForm, "%")
	at := bytes.LastIndex(text, []byte(start))
	if at < 0 {
		return q, false
	}
	_, err := fmt.Fscanf(bytes.NewReader(text[at:]), questionForm, &q.number, &q.chunks)
	return q, err == nil && q.chunks > 0
}

// ask has a person ask a new question, and checks that the whole of its answer comes back.
func (r *rig) ask(ctx context.Context, by door, person, chunks int) error {
	q := question{r.newID(), chunks}
	answer, err := by(ctx, person, q.String(), q.mark())
	if err != nil {
		return err
	}
	if got := strings.Count(answer, strings.TrimSpace(filler)) + 1; got != chunks {
		return fmt.Errorf("an answer of %d chunks came with %d", chunks, got)
	}
	return expect(answer, q.mark())
}

// useQuickModel has later starts ask [quickModel].
func (r *rig) useQuickModel() error {
	url, err := r.serve(http.HandlerFunc(quickModel))
	r.set("providers.scripted.base_url", url+"/v1")
	return err
}

// quickModel answers questions in Chat Completions. It does not parse a request, as the scripted model
// does: on shared cores that would count against whoever sends a history, and so not against the relay.
func quickModel(w http.ResponseWriter, r *http.Request) {
	const (
		usage = `"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}`
		chunk = `data: {"id":"bench","object":"chat.completion.chunk","choices":[{"index":0,`
	)
	body, err := io.ReadAll(r.Body)
	q, ok := lastQuestion(body)
	if err != nil || !ok {
		http.Error(w, "that was no question", http.StatusBadRequest)
		return
	}

	// Writes fail only if the caller left.
	if !bytes.Contains(body, []byte(`"stream":true`)) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"id":"bench","object":"chat.completion","choices":[{"index":0,`+
			`"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],%s}`, q.answer(), usage)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for range q.chunks - 1 {
		_, _ = io.WriteString(w, chunk+`"delta":{"content":"`+filler+`"}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
	}
	_, _ = fmt.Fprintf(w, chunk+`"delta":{"content":%q}}]}`+"\n\n"+chunk+`"delta":{},"finish_reason":"stop"}],%s}`+"\n\ndata: [DONE]\n\n", q.mark(), usage)
}
