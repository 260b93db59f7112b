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
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

// sleeper has the model start one command, which notes its pid and stays.
func sleeper(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	if r.Last().Role == "tool" {
		return holdfasttest.ModelReply{Text: "done"}
	}
	return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: "exec", Arguments: `{"command":"echo $$ > pid; exec sleep 120","background":true}`}}}
}

// says returns what a verb prints on a node's machine.
func (c *cluster) says(n *node, args ...string) string {
	output, _ := n.Command(c.patient(), args...).CombinedOutput() // What it prints says how it has ended.
	require.NotContains(c.t, string(output), pgtest.Password)
	return string(output)
}

func (c *cluster) awaitDoctor(n *node, want string) (report string) {
	c.await("the doctor says: "+want, func(context.Context) bool {
		report = c.says(n, "doctor")
		return strings.Contains(report, want)
	})
	return report
}

func TestNodesShareOneStateDirectoryAndTheDoctorFindsOneThatDoesNot(t *testing.T) {
	race.SkipBulk(t)
	t.Parallel()
	c := newCluster(t)
	program, err := build()
	require.NoError(t, err)
	gateway, err := holdfasttest.NewProcess(t.TempDir(), sleeper, program)
	require.NoError(t, err)
	t.Cleanup(gateway.Close)
	c.enrol(gateway, 4)
	first, second, late, astray := c.nodes[0], c.nodes[1], c.nodes[2], c.nodes[3]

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

	require.Contains(t, c.awaitDoctor(first, "2 other node(s) share this one's files and locks, in 2 folder(s)"), "0 failure(s)")
	require.Contains(t, c.says(first, "update", "--from", program), "on each node in turn")
	require.Contains(t, c.says(astray, "backup", "create", "whole"), "Backed up", "the node that is asked need not run")
	require.Contains(t, c.says(astray, "store", "migrate", "--to", "badger"), "stop every node first")

	text, err := os.ReadFile(gateway.Path("holdfast.yaml"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(gateway.Path("other.yaml"), append(text, "# edited\n"...), 0o600))
	astray.Env = append(astray.Env, "HOLDFAST_STATE_DIR="+gateway.Path("unmounted"), "HOLDFAST_CONFIG="+gateway.Path("other.yaml"))
	c.start(astray)
	report := c.awaitDoctor(first, "the node node-4 cannot read a file that this one has put in state_dir")
	require.NotContains(t, report, "node-2")
	require.Contains(t, report, "Cure: mount one volume")
	c.awaitDoctor(first, "the node node-4 has config version")

	c.etcd.Stop()
	require.Regexp(t, `FAILURE +etcd .* cannot be reached`, c.says(first, "doctor"))
}
