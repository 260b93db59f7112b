package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/plainjson"
	"github.com/holdfast-gateway/holdfast/internal/process"
)

// Commands returns the hooks that a resolved config names, in the order of their ids.
// Each runs in dir, reads its event as one line of JSON, and prints its answer as
// JSON. The secrets are blanked out of its answers and its errors.
func Commands(settings map[string]config.Hook, runner *process.Runner, dir string, secrets []string) Chain {
	blank := agent.Redactor(secrets)

	var chain Chain
	for _, id := range slices.Sorted(maps.Keys(settings)) {
		c := command{settings: settings[id], runner: runner, dir: dir, blank: blank}
		switch c.settings.Event {
		case config.BeforeAgentReply:
			chain = append(chain, Hook{Name: id, BeforeAgentReply: c.beforeAgentReply})
		case config.ReplyPayloadSending:
			chain = append(chain, Hook{Name: id, ReplyPayloadSending: c.replyPayloadSending})
		}
	}
	return chain
}

type command struct {
	settings config.Hook
	runner   *process.Runner
	dir      string
	blank    func(string) string
}

func (c command) beforeAgentReply(ctx context.Context, message Message) (Handling, error) {
	handling, err := ask[Handling](ctx, c, message, `{"handled": true, "reply": "..."}`)
	if err != nil {
		return Handling{}, err
	}
	if handling.Reply != "" && !handling.Handled {
		return Handling{}, errors.New(`the answer has a reply, which is sent only with "handled": true`)
	}
	handling.Reply = c.blank(handling.Reply)
	return handling, nil
}

func (c command) replyPayloadSending(ctx context.Context, reply Reply) (Change, error) {
	change, err := ask[Change](ctx, c, reply, `{"text": "..."} or {"cancel": true, "reason": "..."}`)
	if err != nil {
		return Change{}, err
	}
	change.Text, change.Reason = c.blank(change.Text), c.blank(change.Reason)
	return change, nil
}

// ask runs the command on one event. form shows a good answer, for the error about a bad one.
func ask[Answer, Event any](ctx context.Context, c command, event Event, form string) (Answer, error) {
	var answer Answer

	output, err := c.run(ctx, append(plainjson.Encode(event), '\n'))
	if err != nil {
		return answer, err
	}
	if err := decode(output, &answer); err != nil {
		return answer, fmt.Errorf("%s; print nothing, or %s, and send all else to stderr", agent.Clip(c.blank(err.Error()), 1<<10), form)
	}
	return answer, nil
}

func (c command) run(ctx context.Context, input []byte) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()

	stdout, stderr := capped{stop: cancel}, process.Tail{}
	err := c.runner.Run(limited, process.Command{Line: c.settings.Command, Dir: c.dir, Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr})

	switch {
	case stdout.overflowed:
		return nil, fmt.Errorf("the command printed more than %d MiB and was killed; print only the answer", answerBytesMax>>20)
	case err == nil, errors.Is(err, process.ErrLeftRunning):
		return stdout.data, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the command was stopped: %w", ctx.Err())
	case limited.Err() != nil:
		err = fmt.Errorf("the command timed out after %s and was killed; raise its timeout if it needs longer", c.settings.Timeout)
	}

	if last := stderr.LastWords(c.blank); last != "" {
		return nil, fmt.Errorf("%w; stderr: %q", err, last)
	}
	return nil, err
}
