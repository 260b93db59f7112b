//go:build linux

package cluster

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// sleeper has the model start one command, which notes its pid and stays.
func sleeper(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	if r.Last().Role == "tool" {
		return holdfasttest.ModelReply{Text: "done"}
	}
	return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: "exec", Arguments: `{"command":"echo $$ > pid; exec sleep 120","background":true}`}}}
}

func TestNodesShareOneStateDirectory(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	program, err := build()
	require.NoError(t, err)
	gateway, err := holdfasttest.NewProcess(t.TempDir(), sleeper, program)
	require.NoError(t, err)
	t.Cleanup(gateway.Close)
	c.enrol(gateway, 3)
	first, second, late := c.nodes[0], c.nodes[1], c.nodes[2]

	var starting sync.WaitGroup
	for _, n := range []*node{first, second} {
		starting.Go(func() { assert.NoError(t, n.Start(c.patient())) })
	}
	starting.Wait()
	for _, n := range []*node{first, second} {
		answer, err := n.Complete(c.patient(), holdfasttest.APIMessage{Session: "a", Text: "/status"}, false)
		require.NoError(t, err, "each takes the one token: %v", answer)
		require.FileExists(t, gateway.Path("state", "nodes", n.name, "lock"))
	}

	gateway.Telegram.Say(1, "start it")
	var pid []byte
	c.await("the command runs", func(context.Context) bool {
		pid, _ = os.ReadFile(gateway.Path("workspace", "pid"))
		return strings.HasSuffix(string(pid), "\n")
	})
	c.start(late)
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
	require.NoError(t, err, "a node that boots ends no command of another's")
	require.NotContains(t, string(stat), ") Z ")
}
