package bench

import (
	"context"
	"errors"
	"strings"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// embedded puts a load on a gateway in this process. Its CPU time has the caller's and the
// model's in it, and no relay compares, since nothing crosses a socket.
func embedded(ctx context.Context, r *rig, l load) error {
	cfg := config.Config{StateDir: r.Path("state"), Log: config.Log{Level: "error"}, Limits: config.Limits{ConcurrentTurns: plenty}}
	gateway, err := holdfast.New(cfg, holdfast.WithModel(agent.ProviderFunc(embeddedModel)), holdfast.WithoutListener(), holdfast.WithoutSandbox())
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- gateway.Run(running) }()

	r.embedded = true
	_, err = r.measureLoad(ctx, func(ctx context.Context, person int, text, _ string) (string, error) {
		turn, err := gateway.Submit(ctx, holdfast.Message{Session: keyOf(person), Text: text})
		if err != nil {
			return "", err
		}
		result, err := turn.Wait(ctx)
		return result.Text, err
	}, l)
	stop()
	return errors.Join(err, <-ended)
}

func embeddedModel(_ context.Context, request *agent.Request, stream func(string)) (agent.Response, error) {
	q, ok := lastQuestion([]byte(request.Messages[len(request.Messages)-1].Text()))
	if !ok {
		return agent.Response{}, errors.New("that was no question")
	}
	answer := q.answer()
	for chunk := range strings.SplitAfterSeq(answer, " ") {
		stream(chunk)
	}
	return agent.Response{Text: answer}, nil
}
