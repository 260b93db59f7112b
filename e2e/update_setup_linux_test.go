package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/internal/update"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// flaw makes another build by changing a word of a binary. macOS would refuse that for its signature.
type flaw struct{ old, replacement string }

var (
	harmless = flaw{"UI needs JavaScript", "UI wants JavaScript"}
	// fussy does not know a key of the config.
	fussy = flaw{`mapstructure:"allow_from"`, `mapstructure:"allow_frum"`}
	// deaf passes a canary, and cannot hear Telegram.
	deaf = flaw{"getUpdates", "getUpdatez"}
)

var releases sync.Map // of func() error, by path

// once makes a file beside the binary, for all tests.
func once(t testing.TB, name string, create func(path string) error) string {
	program, err := build()
	require.NoError(t, err)
	path := filepath.Join(filepath.Dir(program), name)
	made, _ := releases.LoadOrStore(path, sync.OnceValue(func() error { return create(path) }))
	require.NoError(t, made.(func() error)())
	return path
}

func (f flaw) in(t testing.TB, program string) string {
	return once(t, fmt.Sprintf("%s-%x", filepath.Base(program), f.replacement), func(path string) error {
		text, err := os.ReadFile(program)
		if err != nil {
			return err
		}
		return os.WriteFile(path, bytes.ReplaceAll(text, []byte(f.old), []byte(f.replacement)), 0o600)
	})
}

// migrating is compiled from this source with one more format of the store.
func migrating(t *testing.T) string {
	return once(t, "migrating", func(path string) error {
		source, _ := filepath.Abs("../persistence/badger/migrate.go")
		text, err := os.ReadFile(source)
		require.NoError(t, err)
		text = bytes.Replace(text, []byte("func migrations() []migration {"), []byte(`func migrations() []migration {
			return append(released(), func(entry write) ([]write, error) { return []write{entry}, nil })
		}
		func released() []migration {`), 1)
		require.NoError(t, os.WriteFile(path+".go", text, 0o600))
		require.NoError(t, os.WriteFile(path+".json", fmt.Appendf(nil, `{"Replace":{%q:%q}}`, source, path+".go"), 0o600))
		output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-overlay", path+".json", "-o", path, "../cmd/holdfast").CombinedOutput()
		require.NoError(t, err, "%s", output)
		return nil
	})
}

// installation is a gateway whose program the test may replace.
type installation struct {
	*gateway
	program string
	folder  update.Folder
}

// install returns one that has not started. Its verbs come from the same file.
func install(t *testing.T) *installation {
	race.SkipBulk(t)
	program := filepath.Join(t.TempDir(), "holdfast")
	require.NoError(t, os.Link(binary(t), program))
	// Only the gateway has a key that the config needs, as under a service manager.
	g := prepare(t, "/bin/sh", "-c", `[ "$1" = serve ] && export ONLY_FOR_SERVE=sk-0123456789abcdef; exec '`+program+`' "$@"`)
	g.editConfig("\nchannels:", "\nweb: {brave_key: '${ONLY_FOR_SERVE}'}\nchannels:")
	in := &installation{gateway: g, program: program, folder: update.Folder{StateDir: g.Path("state")}}

	// An updater, and a gateway that it starts, have left the harness's process group.
	t.Cleanup(func() {
		if left, _ := in.folder.Unfinished(); left != nil && left.Running {
			_ = syscall.Kill(left.Updater, syscall.SIGKILL)
		}
		in.killGateway()
	})
	return in
}

func installed(t *testing.T) *installation {
	in := install(t)
	in.start()
	in.answers(alice)
	return in
}

func (in *installation) killGateway() {
	if pid, held := badger.Holder(in.folder.StateDir); held && pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		require.Eventually(in.t, func() bool { // The test's context may have ended.
			_, held := badger.Holder(in.folder.StateDir)
			return !held
		}, patience, 5*time.Millisecond)
	}
}

// beginUpdate starts the verb, and returns the function that waits for its record and its exit status.
func (in *installation) beginUpdate(args ...string) (_ *exec.Cmd, end func() (update.Record, int)) {
	var output bytes.Buffer
	cmd := in.Command(in.ctx, append([]string{"update", "--json"}, args...)...)
	cmd.Stdout = &output
	require.NoError(in.t, cmd.Start())
	return cmd, func() (record update.Record, _ int) {
		in.t.Helper()
		_ = cmd.Wait() // Its status is returned.
		require.NoError(in.t, json.Unmarshal(output.Bytes(), &record))
		require.NotEmpty(in.t, record.ID, "%s", &output)
		return record, cmd.ProcessState.ExitCode()
	}
}

func (in *installation) update(outcome update.Outcome, status int, args ...string) update.Record {
	in.t.Helper()
	_, end := in.beginUpdate(args...)
	record, code := end()
	require.Equal(in.t, outcome, record.Outcome, record.Summary())
	require.Equal(in.t, status, code)
	return record
}

// reaches returns once the update is in a phase, or has gone past it.
func (in *installation) reaches(phase update.Phase) (now update.Standing) {
	order := map[update.Phase]int{
		update.Canary: 1, update.Swapping: 2, update.Restarting: 3, update.Verifying: 4, update.RollingBack: 5, update.Repairing: 6, update.Stopping: 7,
	}
	in.until("the update was "+string(phase), func() bool {
		list, err := in.folder.List()
		require.NoError(in.t, err)
		if len(list) > 0 {
			now = list[0]
		}
		return now.ID != "" && (order[now.Phase] >= order[phase] || now.Done())
	})
	return now
}

// runs checks the program's file, and the gateway, which must answer a chat.
func (in *installation) runs(program string) {
	in.t.Helper()
	want, err := update.SumOf(program)
	require.NoError(in.t, err)
	got, err := update.SumOf(in.program)
	require.NoError(in.t, err)
	require.Equal(in.t, want, got, "the program's file")
	running, err := in.client().Program(in.ctx)
	require.NoError(in.t, err)
	require.Equal(in.t, want, running.Build, "the build that runs")

	in.Telegram.Say(alice, "still there?")
	in.hears(alice, echoPrefix+"still there?")
}

func (in *installation) client() *client.Client {
	return client.New(config.Client{URL: in.URL, Token: in.Token()})
}
