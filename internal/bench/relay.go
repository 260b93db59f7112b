package bench

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/holdfast-gateway/holdfast/config"
)

// Relay is the baseline: it passes each request to the model and the answer back, with no sessions,
// prompt, tools or storage. It takes a rig's config, listens only on loopback, and runs until it is killed.
func Relay(cfg config.Config) error {
	_, port, err := net.SplitHostPort(cfg.Listen)
	if err != nil {
		return err
	}
	client, model := newClient(), cfg.Providers["scripted"].BaseURL+"/chat/completions"

	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		if err := pass(w, r, client, model); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	})
	return http.ListenAndServe(net.JoinHostPort("127.0.0.1", port), mux)
}

func pass(w http.ResponseWriter, r *http.Request, client *http.Client, url string) error {
	// Without this, the answer's first bytes would close the request's body under its reader.
	if err := http.NewResponseController(w).EnableFullDuplex(); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, url, r.Body)
	if err != nil {
		return err
	}
	request.ContentLength = r.ContentLength
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	if response.Header.Get("Content-Type") == "text/event-stream" {
		_, err = io.Copy(flushing{w}, response.Body)
		return err
	}
	answer, err := io.ReadAll(response.Body)
	if err == nil {
		_, err = w.Write(answer)
	}
	return err
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	return n, errors.Join(err, http.NewResponseController(f.ResponseWriter).Flush())
}

// baseline returns the relay's pace under a load, which it measures the first time.
func (b *Bench) baseline(ctx context.Context, l load) (_ pace, err error) {
	if known, ok := b.baselines[l]; ok {
		return known, nil
	}
	r, err := b.newRig(b.Program, "bench", "relay")
	if err != nil {
		return pace{}, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.useQuickModel(); err != nil {
		return pace{}, err
	}

	by := r.completions(l.chunks > 1)
	if err := r.boot(ctx); err != nil {
		return pace{}, err
	}
	if err := r.warm(ctx, by); err != nil {
		return pace{}, err
	}
	p, err := r.drive(ctx, by, l)
	if err != nil {
		return pace{}, err
	}
	if b.baselines == nil {
		b.baselines = map[load]pace{}
	}
	b.baselines[l] = p
	return p, nil
}
