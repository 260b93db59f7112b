package scenario

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent/outside"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/simulated"
)

func TestAnOutsideAgentsSecretIsBlankedHoweverItIsEscapedQuotedOrCut(t *testing.T) {
	const secret = "hush-1 & \"hush-2\"\nhush-3"
	quoted, _ := json.Marshal(secret)
	leaky := func(_ context.Context, _ outside.Task, stdin io.Reader, stdout, stderr io.Writer) error {
		requests := bufio.NewScanner(stdin)
		_, _ = fmt.Fprintln(stderr, "KEY="+secret)
		for _, reply := range []string{
			`{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1}}`,
			`{"jsonrpc":"2.0","id":2,"result":{"sessionId":"s"}}`,
			fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"tool_call",`+
				`"toolCallId":"a","title":"env","status":"completed","rawInput":{"key":%s},"rawOutput":{"stdout":%[1]s}}}}`+"\n"+
				`{"jsonrpc":"2.0","id":3,"error":{"code":-32603,"message":"%s%s,"data":%[1]s}}`, quoted, strings.Repeat("x", 1010), quoted[1:]),
		} {
			requests.Scan()
			_, _ = fmt.Fprintln(stdout, reply)
		}
		return requests.Err()
	}

	scenario(t, func(w *world) {
		w.config.ACP = map[string]config.OutsideAgent{"coder": {Command: "coder", Secrets: []string{"KEY=" + secret}}}
		w.options = append(w.options, holdfast.WithSimulated(simulated.Parts{Outside: leaky}))
		w.outsourcing("work")
		w.start()
		w.chat.say("ann", "go")

		transcript := string(actors.Encode(w.transcript(w.outsideChild())))
		require.NotContains(w, transcript+w.heard(), "hush")
		require.Equal(w, 5, strings.Count(transcript, "[secret]"))
	})
}
