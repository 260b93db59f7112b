package e2e

import (
	"debug/buildinfo"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var release = flag.Bool("release", false, "build the last commit as a release, and as `go install` would, which takes minutes")

// outside runs a program away from the checkout, and returns what it printed.
func outside(t *testing.T, dir string, env []string, line ...string) string {
	t.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &log
	output, err := cmd.Output()
	require.NoError(t, err, "%s: %s%s", line, output, &log)
	return strings.TrimSpace(string(output))
}

// tagged returns a clone of the last commit, with a version's tag.
func tagged(t *testing.T, version string) string {
	if !*release {
		t.Skip("it compiles everything again; run it with -release")
	}
	checkout, _ := filepath.Abs("..")
	clone := t.TempDir()
	outside(t, clone, nil, needProgram(t, "git"), "clone", "-q", "--no-tags", "file://"+checkout, ".")
	outside(t, clone, nil, "git", "tag", version)
	return clone
}

func requirePassesTheDrill(t *testing.T, program, version string) {
	home := t.TempDir()
	require.Contains(t, outside(t, home, nil, program, "version", "--json"), `"version": "`+version+`"`)
	require.Contains(t, outside(t, home, []string{"HOME=" + home}, program, "drill", "--json"), `"passed": true`)
}

func TestAReleaseHasFourArchivesAndThisMachinesPassesTheDrill(t *testing.T) {
	clone := tagged(t, "v0.9.9")
	outside(t, clone, nil, needProgram(t, "goreleaser"), "release", "--snapshot", "--parallelism", "1")
	dist := filepath.Join(clone, "dist")
	outside(t, dist, nil, "shasum", "-a", "256", "-c", "checksums.txt")

	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		unpacked := t.TempDir()
		outside(t, unpacked, nil, "tar", "-xzf", filepath.Join(dist, "holdfast_"+platform+".tar.gz"))
		for _, name := range []string{"completions/holdfast.zsh", "deploy/alerts.yaml", "docs/operations.md"} {
			require.FileExists(t, filepath.Join(unpacked, name))
		}
		program := filepath.Join(unpacked, "holdfast")
		info, err := buildinfo.ReadFile(program)
		require.NoError(t, err)
		system, processor, _ := strings.Cut(platform, "_")
		require.Regexp(t, "(?s)GOARCH="+processor+".*GOOS="+system, info.String())

		if platform == runtime.GOOS+"_"+runtime.GOARCH {
			requirePassesTheDrill(t, program, "v0.9.9")
		}
	}
}

func TestAReleaseThatIsInstalledFromAGitURLPassesTheDrill(t *testing.T) {
	clone, bin := tagged(t, "v0.9.9"), t.TempDir()
	// By its commit, since the module cache would keep a tag's first content for good.
	commit := outside(t, clone, nil, "git", "rev-parse", "HEAD")
	outside(t, clone, nil, "git", "tag", "-d", "v0.9.9")
	cached := "file://" + filepath.Join(outside(t, bin, nil, "go", "env", "GOMODCACHE"), "cache", "download")

	outside(t, bin, []string{
		"GOBIN=" + bin, "GOPRIVATE=" + modulePath, "GOPROXY=" + cached, "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + clone + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath,
	}, "go", "install", modulePath+"/cmd/holdfast@"+commit)

	info, err := buildinfo.ReadFile(filepath.Join(bin, "holdfast"))
	require.NoError(t, err)
	require.Contains(t, info.Main.Version, commit[:12])
	requirePassesTheDrill(t, filepath.Join(bin, "holdfast"), info.Main.Version)
}
