package tools_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestWriteMakesFoldersAndReplacesAFileWhole(t *testing.T) {
	d := setup(t, config.AccessWorkspace)
	require.Equal(t, "Wrote 3 bytes to 笔记/a/run.", d.run("write", args{"path": "笔记/a/run", "content": "old"}))
	require.NoError(t, os.Chmod(d.path("笔记/a/run"), 0o750))
	require.NoError(t, os.Link(d.path("笔记/a/run"), d.path("before")))

	d.run("write", args{"path": "笔记/a/run", "content": ""})

	require.Equal(t, "run\t0\n", d.run("ls", args{"path": "笔记/a"}))
	require.Equal(t, "old", d.get("before"), "the old file is never written to")
	info, err := os.Stat(d.path("笔记/a/run"))
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o750), info.Mode().Perm())
}

func TestReadOnlyFileStaysAsItIs(t *testing.T) {
	d := setup(t, config.AccessWorkspace)
	d.put("a", "kept")
	require.NoError(t, os.Chmod(d.path("a"), 0o444))

	d.refuses("write", args{"path": "a", "content": "x"}, "read-only")
	require.Equal(t, "kept", d.get("a"))
}

func TestEditChangesOnlyWhatItMatched(t *testing.T) {
	d := setup(t, config.AccessWorkspace)

	for name, c := range map[string]struct{ file, old, replacement, want string }{
		"plain":         {"a $1 c", "$1", "$2", "a $2 c"},
		"deletion":      {"a\nb\n", "a\n", "", "b\n"},
		"CRLF":          {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		"CRLF as read":  {"a\r\nb\r\n", "\r\nb\r\n", "\r\nc\r\n", "a\r\nc\r\n"},
		"mixed endings": {"a\r\nb\nc\nd\r\ne\n", "c", "x\ny", "a\r\nb\nx\ny\nd\r\ne\n"},
		"BOM":           {"\ufeff你好", "你", "您", "\ufeff您好"},
		"UTF-16LE":      {"\xff\xfea\x00\r\x00\n\x00", "a", "你\n", "\xff\xfe\x60\x4f\r\x00\n\x00\r\x00\n\x00"},
		"UTF-16BE":      {"\xfe\xff\x00a", "a", "b", "\xfe\xff\x00b"},
	} {
		d.put("a", c.file)
		d.run("edit", args{"path": "a", "old_string": c.old, "new_string": c.replacement})
		require.Equal(t, c.want, d.get("a"), name)
	}

	d.put("a", "a\r\na\r\nb")
	require.Equal(t, "Replaced 2 in a.", d.run("edit", args{"path": "a", "old_string": "a\n", "new_string": "aa\n", "replace_all": true}))
	require.Equal(t, "aa\r\naa\r\nb", d.get("a"))
}

func TestDoubtfulEditLeavesTheFileAlone(t *testing.T) {
	d := setup(t, config.AccessWorkspace)

	for _, c := range []struct{ file, old, why string }{
		{"abc", "x", "not found"},
		{"abc", "", "empty"},
		{"a a a", "a", "3 times"},
		{"aaa", "aa", "2 times"},
		{"a caf\xe9", "a ", "corrupt"},
		{"\xff\xfea\x00\x00\xd8", "a", "corrupt"},
		{"a\x00b\x00", "a", "binary"},
	} {
		d.put("a", c.file)
		d.refuses("edit", args{"path": "a", "old_string": c.old, "new_string": "é"}, c.why)
		require.Equal(t, c.file, d.get("a"))
	}

	many := strings.Repeat("a", 5000)
	d.put("a", many)
	d.refuses("edit", args{"path": "a", "old_string": "a", "new_string": many, "replace_all": true}, "16 MiB")
}

func TestEditsAtTheSameTimeAllLand(t *testing.T) {
	d := setup(t, config.AccessWorkspace)
	d.put("list", "END")

	var edits sync.WaitGroup
	for i := range 16 {
		edits.Go(func() {
			_, _ = d.call("edit", args{"path": "list", "old_string": "END", "new_string": fmt.Sprintln(i) + "END"})
		})
	}
	edits.Wait()

	require.Equal(t, 16, strings.Count(d.get("list"), "\n"))
}
