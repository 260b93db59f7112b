package e2e

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
	"github.com/holdfast-gateway/holdfast/internal/race"
)

const modulePath = "github.com/holdfast-gateway/holdfast"

func TestAModuleElsewhereBuildsAnExampleFromGitAndLinksNoChannel(t *testing.T) {
	race.SkipBulk(t)
	t.Parallel()
	needProgram(t, "git")
	checkout, _ := filepath.Abs("..")
	_, err := os.Stat(filepath.Join(checkout, ".git"))
	need(t, err, "run this in a git checkout")

	repository, module := t.TempDir(), t.TempDir()
	// No proxy is asked: Holdfast comes from the repository, and all else from the module cache.
	env := append(os.Environ(), "GOPRIVATE="+modulePath, "GOPROXY=off", "GOSUMDB=off", "GOWORK=off", "GIT_ALLOW_PROTOCOL=file",
		"GOFLAGS="+os.Getenv("GOFLAGS")+" -mod=mod",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
	run := func(dir string, line ...string) string {
		cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
		cmd.Dir, cmd.Env = dir, env
		var log strings.Builder
		cmd.Stderr = &log
		output, err := cmd.Output()
		require.NoError(t, err, "%s: %s", line, &log)
		return strings.TrimSpace(string(output))
	}
	run(checkout, "git", "clone", "-q", "--bare", ".", repository)
	commit := run(repository, "git", "rev-parse", "HEAD")

	for to, from := range map[string]string{"main.go": "examples/tool/main.go", "go.sum": "go.sum", "go.mod": "go.mod"} {
		text := strings.Replace(run(repository, "git", "show", "HEAD:"+from), "module "+modulePath, "module example.com/till", 1)
		require.NoError(t, os.WriteFile(filepath.Join(module, to), []byte(text+"\n"), 0o600))
	}
	run(module, "go", "mod", "edit", "-require", modulePath+"@"+run(module, "go", "list", "-m", "-f", "{{.Version}}", modulePath+"@"+commit))
	run(module, "go", "build", "-buildvcs=false", "-ldflags=-s", "-gcflags="+modulePath+"/...=-N -l", "-o", "till")
	require.NotRegexp(t, modulePath+`/(channels/|holdfasttest|agent/models/(anthropic|responses))`, run(module, "go", "list", "-deps"))

	model := httptest.NewServer(holdfasttest.NewModel(func(request *holdfasttest.ModelRequest) holdfasttest.ModelReply {
		if last := request.Last(); last.Role == "tool" {
			return holdfasttest.ModelReply{Text: last.Text}
		}
		return holdfasttest.ModelReply{Calls: []holdfasttest.ModelCall{{Name: "charge", Arguments: `{"customer":"Ann","cents":1200}`}}}
	}))
	defer model.Close()
	env = []string{"OPENAI_BASE_URL=" + model.URL}
	answer := run(module, "./till", "Charge Ann 12 dollars")
	require.Equal(t, answer, run(module, "./till", "Charge Ann 12 dollars"))

	payments, err := os.ReadDir(filepath.Join(module, "payments"))
	require.NoError(t, err)
	require.Len(t, payments, 1)
	require.Equal(t, "Charged, as payment "+payments[0].Name(), answer)
}
