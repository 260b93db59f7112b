package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/backup"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

func busyScript(r *holdfasttest.ModelRequest) holdfasttest.ModelReply {
	if r.Last().Role == "tool" {
		return holdfasttest.ModelReply{Text: "done"}
	}
	return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: "write", Arguments: fmt.Sprintf(`{"path":"note","content":%q}`, r.LastUserText())}}}
}

func TestABackupTakenUnderLoadRestoresToAStateThatPassesDoctor(t *testing.T) {
	const callers, turnsMax = 8, 2000
	program, err := exec.LookPath("holdfast")
	require.NoError(t, err)
	p, err := holdfasttest.NewProcess(t.TempDir(), busyScript, program)
	require.NoError(t, err)
	defer p.Close()
	require.NoError(t, p.Start(t.Context()))
	run := func(args ...string) []byte {
		output, err := p.Command(t.Context(), args...).Output()
		require.NoError(t, err, "%s", output)
		return output
	}

	load, endLoad := context.WithCancel(t.Context())
	var begun, working sync.WaitGroup
	defer working.Wait()
	defer endLoad()
	for caller := range callers {
		begun.Add(1)
		working.Go(func() {
			for turn := 0; turn < turnsMax && (turn == 0 || load.Err() == nil); turn++ {
				_, _ = p.Complete(load, holdfasttest.APIMessage{Session: fmt.Sprint("s", caller), Text: fmt.Sprint("turn ", turn)}, false)
				if p.Telegram.Say(int64(caller+1), "hello"); turn == 0 {
					begun.Done()
				}
			}
		})
	}
	begun.Wait()
	var summary backup.Summary
	require.NoError(t, json.Unmarshal(run("backup", "create", "under-load", "--json"), &summary))
	require.GreaterOrEqual(t, summary.Sessions, callers)
	run("doctor")
	endLoad()
	require.NoError(t, p.Kill())

	run("backup", "restore", "under-load", "restored")
	p.Env = []string{"HOLDFAST_CONFIG=" + p.Path("restored", "holdfast.yaml")}
	require.Contains(t, string(run("doctor")), fmt.Sprintf("are sound, in %d session", summary.Sessions))
	require.FileExists(t, p.Path("restored", "workspace-main", "note"))
}

func TestAGatewayThatIsKilledInABackupLeavesNoFileAndNoCustody(t *testing.T) {
	race.SkipBulk(t)
	program, err := exec.LookPath("holdfast")
	require.NoError(t, err)
	p, err := holdfasttest.NewProcess(t.TempDir(), busyScript, program)
	require.NoError(t, err)
	defer p.Close()
	require.NoError(t, p.Start(t.Context()))

	noise := make([]byte, 24<<20) // more than a connection holds
	rand.Read(noise)
	require.NoError(t, os.WriteFile(p.Path("state", "noise"), noise, 0o600))
	address, err := config.LoadClient(p.Path("holdfast.yaml"))
	require.NoError(t, err)

	out, kill := t.TempDir(), sync.OnceValue(p.Kill)
	_, err = backup.Save(t.Context(), out, backup.Keys{}, func(string, int64, int64) { require.NoError(t, kill()) },
		func(ctx context.Context, to io.Writer) error {
			return client.New(address).Backup(ctx, to, backup.Request{})
		})
	require.ErrorContains(t, err, "no answer from the gateway")

	left, err := os.ReadDir(out)
	require.NoError(t, err)
	require.Empty(t, left)
	require.NoError(t, service.CheckCustody(p.Path("state")))
	output, err := p.Command(t.Context(), "doctor").Output()
	require.NoError(t, err, "%s", output)
}

func TestTriageHandsTheTerminalToTheFirstAgentOnThePath(t *testing.T) {
	home := t.TempDir()
	w := newWorld(home, t.Cleanup)
	for _, name := range []string{"opencode", "pi"} {
		script := "#!/bin/sh\necho \"" + name + " got $1 [$2] with [$HOLDFAST_AUTH_TOKEN$BOT_TOKEN] and [$OPENAI_API_KEY]\"\n"
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(script), 0o700))
	}
	settings := "providers: {openai: {base_url: '${MODEL_URL}', api_key: '${OPENAI_API_KEY}'}}\n" +
		"channels: {telegram: {token: '${BOT_TOKEN}', api_url: '${TELEGRAM_URL}'}}\n"
	require.NoError(t, os.WriteFile(filepath.Join(home, "holdfast.yaml"), []byte(settings), 0o600))
	triage := func(args ...string) string {
		cmd := exec.Command("holdfast", append([]string{"triage", "--config", filepath.Join(home, "holdfast.yaml")}, args...)...)
		cmd.Env = append(w.env, "PATH="+home, "TMPDIR="+home, "HOLDFAST_AUTH_TOKEN=0123456789abcdefgh", "OPENAI_API_KEY=its-own-too")
		terminal, err := pty.Start(cmd)
		require.NoError(t, err)
		defer terminal.Close()
		output, _ := io.ReadAll(terminal) // It ends with an error.
		require.NoError(t, cmd.Wait(), "%s", output)
		return string(output)
	}

	require.Regexp(t, `opencode got --prompt \[Holdfast.* in `+home+`/holdfast-triage-\d+\.json.*\] with \[\] and \[its-own-too\]`, triage())
	require.Contains(t, triage("--agent", "pi"), "pi got Holdfast")
	require.NotContains(t, triage("--json"), "got")
}

func TestTheProgressBarIsDrawnNowAndThenAndLeavesNoTrace(t *testing.T) {
	var drawn strings.Builder
	bar := &progressBar{to: &drawn}
	bar.show("Copying", 1<<20, 2<<20)
	bar.drawn = time.Now().Add(time.Hour)
	bar.show("Copying", 2<<20, 2<<20)
	bar.clear()
	bar.show("Copying", 3<<20, 2<<20)
	require.Regexp(t, "^\rCopying +\\[={15} {15}\\] 50%  1.0 MiB\x1b\\[K\r\x1b\\[K\rCopying .* 99% ", drawn.String())
}
