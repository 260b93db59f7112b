package config_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func write(t *testing.T, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

// remembered saves a file, and keeps it as the last good one.
func remembered(t *testing.T, text string) config.Config {
	c := load(t, text)
	require.NoError(t, c.RememberGood())
	return c
}

func TestDigestNamesTheBytesUnlessThereAreNoSettings(t *testing.T) {
	setup(t, "OPENAI_API_KEY=sk-one")
	require.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(local)))[:12], load(t, local).Digest)

	for _, text := range []string{"", "\ufeff\r\n", "# nothing\n---\n"} {
		c := remembered(t, text)
		require.Empty(t, c.Digest)
		require.NoFileExists(t, c.File+".last-good")
	}

	c, err := config.Load("", known())
	require.NoError(t, err)
	require.Empty(t, c.File+c.Digest)
	require.NoError(t, c.RememberGood())
}

func TestABootFallsBackOnTheLastGoodCopy(t *testing.T) {
	setup(t, "OPENAI_API_KEY=sk-one", "PORT=9000")
	good := remembered(t, "state_dir: data\nlisten: 127.0.0.1:${PORT}\nauth: {token: 7c1e0b5f9a2d4e86b3f0}")

	requireFallback := func(why string) {
		c, rejected, err := config.LoadOrLastGood(good.File, known())
		require.NoError(t, err)
		require.ErrorContains(t, rejected, why)
		require.Equal(t, good, c)
		require.NoError(t, c.RememberGood())

		client, err := config.LoadClient(good.File)
		require.NoError(t, err)
		require.Equal(t, config.Client{URL: "http://127.0.0.1:9000", Token: good.Auth.Token}, client)
	}
	for text, why := range map[string]string{
		"listen: [": "not valid YAML",
		"":          "empty or gone",
		"listen: :1\nauth: {token: 0123456789abcdef}\nlog: {level: loud}": "log.level",
	} {
		write(t, good.File, text)
		requireFallback(why)
	}
	require.NoError(t, os.Remove(good.File))
	requireFallback("no such file")

	write(t, good.File, "listen: :1\nauth: {token: 0123456789abcdef}")
	c, rejected, err := config.LoadOrLastGood(good.File, known())
	require.NoError(t, err)
	require.NoError(t, rejected)
	require.Equal(t, ":1", c.Listen)
	client, err := config.LoadClient(good.File)
	require.NoError(t, err)
	require.Equal(t, "http://127.0.0.1:1", client.URL)
}

func TestWithNoUsableCopyABadFileStopsTheBoot(t *testing.T) {
	setup(t, "OPENAI_API_KEY=sk-one")
	path := save(t, "lisen: :1")

	_, _, err := config.LoadOrLastGood(path, known())
	require.ErrorContains(t, err, "lisen")

	write(t, path+".last-good", "listen: ${NEVER_SET}")
	_, _, err = config.LoadOrLastGood(path, known())
	require.ErrorContains(t, err, "lisen")

	write(t, path, "")
	_, _, err = config.LoadOrLastGood(path, known())
	require.ErrorContains(t, err, "NEVER_SET")
}

func TestTheCopyIsPrivateAndHoldsWhatWasLoaded(t *testing.T) {
	setup(t)
	c, err := load(t, local).Resolve(known())
	require.NoError(t, err)
	kept := c.File + ".last-good"
	write(t, kept, "older")
	write(t, c.File, "newer")

	require.NoError(t, c.RememberGood())
	data, err := os.ReadFile(kept)
	require.NoError(t, err)
	require.Equal(t, local, string(data))
	first, err := os.Stat(kept)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), first.Mode().Perm())

	require.NoError(t, c.RememberGood())
	second, err := os.Stat(kept)
	require.NoError(t, err)
	require.True(t, os.SameFile(first, second))
}

func TestNoLinkHidesTheFileInAWorkspace(t *testing.T) {
	home := setup(t, "OPENAI_API_KEY=sk-one", "HOLDFAST_STATE_DIR="+t.TempDir())
	target := save(t, "agents: {main: {workspace: '${WORK}'}}")
	fileLink, folderLink := filepath.Join(t.TempDir(), "link.yaml"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(target, fileLink))
	require.NoError(t, os.Symlink(filepath.Dir(target), folderLink))

	for _, workspace := range []string{filepath.Dir(target), filepath.Dir(fileLink), folderLink} {
		t.Setenv("WORK", workspace)
		_, err := config.Load(fileLink, known())
		require.ErrorContains(t, err, "contains the config file")
	}

	t.Setenv("HOLDFAST_AGENTS_MAIN_WORKSPACE", home)
	_, err := config.Load("", known())
	require.ErrorContains(t, err, "contains the config file", "the agent could create it")

	t.Setenv("HOLDFAST_AGENTS_MAIN_ACCESS", "full")
	_, err = config.Load("", known())
	require.NoError(t, err)
}

func TestWatchReportsEachSettledChangeOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "holdfast.yaml")
		var calls atomic.Int64
		go config.Watch(t.Context(), path, func() { calls.Add(1) })

		callsWithin := func(d time.Duration) int {
			time.Sleep(d)
			synctest.Wait()
			return int(calls.Swap(0))
		}
		require.Zero(t, callsWithin(time.Minute))

		write(t, path, "a: 1")
		require.Equal(t, 1, callsWithin(2*time.Second), "it appears")

		require.NoError(t, os.Remove(path))
		require.Zero(t, callsWithin(time.Second))
		write(t, path, "a: 1")
		require.Zero(t, callsWithin(time.Minute), "it is saved again unchanged")

		for _, text := range []string{"", "a", "a:", "a: 2"} {
			write(t, path, text)
			require.Zero(t, callsWithin(900*time.Millisecond), "it is half written")
		}
		require.Equal(t, 1, callsWithin(time.Minute))

		for _, text := range []string{"a: 3", "a: 4"} {
			require.NoError(t, os.Symlink(save(t, text), path+".new"))
			require.NoError(t, os.Rename(path+".new", path))
			require.Equal(t, 1, callsWithin(2*time.Second), "a link is swapped")
		}

		require.NoError(t, os.Remove(path))
		require.Equal(t, 1, callsWithin(time.Minute), "it goes")
	})
}
