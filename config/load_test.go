package config_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestFileIsReadExactlyAndDefaultsFillTheRest(t *testing.T) {
	setup(t)

	c, err := config.Load("testdata/holdfast.yaml", known())
	require.NoError(t, err)

	c = settingsOf(c)
	require.Equal(t, config.Config{
		StateDir: "/var/lib/holdfast",
		Listen:   "127.0.0.1:18801",
		Auth:     config.Auth{Token: "7c1e0b5f9a2d4e86b3f0"},
		Log:      config.Log{Level: "info", Format: "text"},
		Providers: map[string]config.Provider{"router": {
			API: "openai-chat", BaseURL: "http://127.0.0.1:4000/v1", APIKey: "router-key-5f1c9a7e",
			FirstTokenTimeout: 3 * time.Minute, IdleTimeout: 90 * time.Second, TotalTimeout: 30 * time.Minute,
		}},
		Agents: map[string]config.Agent{
			"main": {Model: "router/Qwen/Qwen3.5", Workspace: "/var/lib/holdfast/workspaces/default/main", Access: config.AccessFull, Queue: config.QueueCollect, CodeMode: config.CodeOn},
			"助手":   {Model: "router/gpt-4.1", Workspace: "/var/lib/holdfast/workspaces/default/助手", Access: config.AccessWorkspace, Queue: config.QueueSteer, CodeMode: config.CodeOn},
		},
		Channels: map[string]config.Channel{"telegram": {
			Type: "telegram", Token: "123456:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", APIURL: "http://127.0.0.1:8081", Agent: "main",
			Owners: []string{"9007199254740993", "-1001234567890123"}, AllowFrom: []string{"*"}, Role: config.RoleOwner, Pace: new(false),
		}},
		Hooks:   map[string]config.Hook{"sign": {Event: config.ReplyPayloadSending, Command: `./sign.sh "$USER"`, Timeout: 15 * time.Second}},
		Sandbox: config.Sandbox{Network: config.NetworkOwners, MemoryMB: 4096, Processes: 512},
		Limits: config.Limits{
			ConcurrentTurns: 20000, Queued: 50_000, TurnSteps: 100, TurnTime: time.Hour, ApprovalTime: 30 * time.Minute,
			Subagents: 5, SubagentDepth: 5, TreeSteps: 1000, BackgroundCommands: 16,
			ScriptTime: 10 * time.Second, ScriptMemoryMB: 64, ScriptCalls: 10_000,
		},
		Recovery: config.Recovery{
			Attempts: 3, MaxAge: 2 * time.Hour, Drain: 5 * time.Minute, BreakerBoots: 100000, BreakerWindow: 5 * time.Minute,
		},
	}, c)
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	setup(t)
	data, err := os.ReadFile("testdata/holdfast.yaml")
	require.NoError(t, err)
	clean := string(data)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	notepad, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)

	for name, text := range map[string]string{
		"BOM":     "\ufeff" + clean,
		"CRLF":    crlf,
		"UTF-16":  notepad,
		"markers": "---\n" + clean + "---\n",
		"capitals": strings.NewReplacer(
			"access: full", "Access: Full", "main:", "MAIN:", "router/gpt", "Router/gpt", "90s", "90S",
			"telegram:", "Telegram:", "owner\n", "OWNER\n", "false", "No", "openai-chat", "OpenAI-Chat",
		).Replace(clean),
	} {
		require.Equal(t, settingsOf(load(t, clean)), settingsOf(load(t, text)), name)
	}
}

func TestOnlyTheDefaultFileMayBeAbsent(t *testing.T) {
	home := setup(t, "OPENAI_API_KEY=sk-one")

	c, err := config.Load("", known())
	require.NoError(t, err)
	require.Equal(t, filepath.Join(home, ".holdfast"), c.StateDir)
	require.Equal(t, "127.0.0.1:18800", c.Listen)

	path, err := config.Path("")
	require.NoError(t, err)
	require.Equal(t, filepath.Join(home, ".holdfast", "holdfast.yaml"), path)
	_, err = config.Load(path, known())
	require.ErrorIs(t, err, fs.ErrNotExist)

	t.Setenv("HOLDFAST_CONFIG", "~/other.yaml")
	path, err = config.Path("")
	require.NoError(t, err)
	require.Equal(t, filepath.Join(home, "other.yaml"), path)
	_, err = config.Load("", known())
	require.ErrorContains(t, err, path)
}

func TestPathsStartAtHomeOrAtTheFile(t *testing.T) {
	home := setup(t, "OPENAI_API_KEY=sk-one")
	path := save(t, "state_dir: data\nagents: {main: {workspace: ~/work}}")

	c, err := config.Load(path, known())
	require.NoError(t, err)
	require.Equal(t, filepath.Join(filepath.Dir(path), "data"), c.StateDir)
	require.Equal(t, filepath.Join(home, "work"), c.Agents["main"].Workspace)
}

func TestEntryWithNoBodyIsKept(t *testing.T) {
	setup(t, "OPENAI_API_KEY=sk-one")

	c := load(t, "agents: {zed: , helper: {}}\nchannels: {telegram: }")
	require.Len(t, c.Agents, 2)
	require.Equal(t, "helper", c.DefaultAgent())
	require.Equal(t, "helper", c.Channels["telegram"].Agent)
}

func TestAnchorsShareSettings(t *testing.T) {
	setup(t, "OPENAI_API_KEY=sk-one")

	c := load(t, `
agents:
  main: &base {model: openai/gpt-4.1, access: full}
  reader: {Access: read-only, <<: *base}`)
	require.Equal(t, "openai/gpt-4.1", c.Agents["reader"].Model)
	require.Equal(t, config.AccessReadOnly, c.Agents["reader"].Access)
}

func BenchmarkLoad(b *testing.B) {
	for _, agents := range []int{1, 100, 1000, 10000} {
		var text strings.Builder
		text.WriteString("providers: {local: {base_url: 'http://127.0.0.1:1'}}\nagents:\n")
		for i := range agents {
			fmt.Fprintf(&text, "  agent-%d: {model: local/qwen, access: full}\n", i)
		}
		path := save(b, text.String())

		b.Run(fmt.Sprint(agents), func(b *testing.B) {
			for b.Loop() {
				_, err := config.Load(path, known())
				require.NoError(b, err)
			}
		})
	}
}
