package hooks_test

import (
	"context"
	"errors"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent/hooks"
)

func handling(h hooks.Handling, err error) hooks.Hook {
	return hooks.Hook{Name: "handling", BeforeAgentReply: func(context.Context, hooks.Message) (hooks.Handling, error) { return h, err }}
}

func changing(c hooks.Change, err error) hooks.Hook {
	return hooks.Hook{Name: "changing", ReplyPayloadSending: func(context.Context, hooks.Reply) (hooks.Change, error) { return c, err }}
}

func adding(text string) hooks.Hook {
	return hooks.Hook{ReplyPayloadSending: func(_ context.Context, r hooks.Reply) (hooks.Change, error) {
		return hooks.Change{Text: r.Text + text}, nil
	}}
}

func TestTheFirstHookToHandleAMessageWins(t *testing.T) {
	log, logged := logtest.NewNullLogger()
	chain := hooks.Chain{
		adding("!"),
		handling(hooks.Handling{Handled: true, Reply: "failed"}, errors.New("broken")),
		handling(hooks.Handling{}, nil),
		handling(hooks.Handling{Handled: true, Reply: "first"}, nil),
		handling(hooks.Handling{Handled: true, Reply: "second"}, nil),
	}

	require.Equal(t, hooks.Handling{Handled: true, Reply: "first"}, chain.BeforeAgentReply(t.Context(), log, hooks.Message{Key: "k"}))
	require.Len(t, logged.AllEntries(), 1)
	require.Equal(t, "handling", logged.LastEntry().Data["hook"])
	require.Zero(t, chain[:3].BeforeAgentReply(t.Context(), log, hooks.Message{}))
}

func TestEachHookSeesTheReplyAsTheLastLeftIt(t *testing.T) {
	log, _ := logtest.NewNullLogger()
	cancel := hooks.Change{Cancel: true, Reason: "no"}
	chain := hooks.Chain{adding("b"), changing(hooks.Change{}, nil), changing(cancel, errors.New("broken")), handling(hooks.Handling{}, nil), adding("c")}
	require.Equal(t, hooks.Change{Text: "abc"}, chain.ReplyPayloadSending(t.Context(), log, hooks.Reply{Text: "a"}))

	chain = append(chain, changing(cancel, nil), adding("d"))
	require.Equal(t, cancel, chain.ReplyPayloadSending(t.Context(), log, hooks.Reply{Text: "a"}))
}

func TestNoHookStartsOnceTheContextHasEnded(t *testing.T) {
	log, _ := logtest.NewNullLogger()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	chain := hooks.Chain{adding("b"), handling(hooks.Handling{Handled: true}, nil)}

	require.Zero(t, chain.BeforeAgentReply(ctx, log, hooks.Message{}))
	require.Equal(t, "a", chain.ReplyPayloadSending(ctx, log, hooks.Reply{Text: "a"}).Text)
}

func TestAChainKnowsItsEvents(t *testing.T) {
	replies, messages := hooks.Chain{adding("")}, hooks.Chain{handling(hooks.Handling{}, nil)}

	require.True(t, replies.SeesReplies() && messages.SeesMessages())
	require.False(t, replies.SeesMessages() || messages.SeesReplies())
}
