package process_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/process"
)

func newRunner(stateDir string) *process.Runner {
	return process.NewRunner(stateDir, []string{"PATH=" + os.Getenv("PATH")})
}

func TestACommandGetsItsStreamsAndNothingElse(t *testing.T) {
	var stdout, stderr strings.Builder
	err := newRunner(t.TempDir()).Run(t.Context(), process.Command{
		Line:   "# a comment\ncat; pwd; echo 二 >&2; (: <&3) 2>/dev/null && echo inherited; exit 3",
		Dir:    "/",
		Stdin:  strings.NewReader("一\n"),
		Stdout: &stdout,
		Stderr: &stderr,
	})

	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, 3, exit.ExitCode())
	require.Equal(t, "一\n/\n", stdout.String())
	require.Equal(t, "二\n", stderr.String())
}

func TestAMissingFolderIsNamed(t *testing.T) {
	dir := t.TempDir() + "/gone"
	require.ErrorContains(t, newRunner(dir).Run(t.Context(), process.Command{Line: "true", Dir: dir}), dir)
}
