package tools_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestReadByLines(t *testing.T) {
	d := setup(t, config.AccessReadOnly)
	d.put("a", "one\ntwo\nthree")
	d.put("empty", "")

	require.Equal(t, "one\ntwo\nthree", d.run("read", args{"path": "a"}))
	require.Equal(t, "two\n[more follows; continue with offset=3]", d.run("read", args{"path": "a", "offset": 2, "limit": 1}))
	require.Equal(t, "three", d.run("read", args{"path": "a", "offset": 3, "limit": 1}))
	require.Equal(t, "[the file is empty]", d.run("read", args{"path": "empty"}))
	d.refuses("read", args{"path": "a", "offset": 4}, "past the last line, 3")
}

func TestFollowingTheNotesReadsAWholeFile(t *testing.T) {
	d := setup(t, config.AccessReadOnly)
	content := strings.Repeat("short\n", 5000) + "x" + strings.Repeat("很长的一行", 30000) + "\n" + strings.Repeat(strings.Repeat("w", 999)+"\n", 200)
	d.put("a", content)
	note := regexp.MustCompile(`\[.*continue with offset=(\d+)(?: skip=(\d+))?\]$`)

	var whole string
	var offset, skip int
	for range 100 {
		page := d.run("read", args{"path": "a", "offset": offset, "skip": skip})
		next := note.FindStringSubmatch(page)
		whole += note.ReplaceAllString(page, "")
		if next == nil {
			break
		}
		offset, _ = strconv.Atoi(next[1])
		if skip, _ = strconv.Atoi(next[2]); skip > 0 {
			whole = strings.TrimSuffix(whole, "\n")
		}
	}
	require.Equal(t, content, whole)
}

func TestReadDecodesByteOrderMarks(t *testing.T) {
	d := setup(t, config.AccessReadOnly)

	for _, content := range []string{"\ufeff你a", "\xff\xfe\x60\x4fa\x00", "\xfe\xff\x4f\x60\x00a"} {
		d.put("a", content)
		require.Equal(t, "你a", d.run("read", args{"path": "a"}))
		require.Equal(t, "a:1:你a\n", d.run("grep", args{"pattern": "^你a$"}))
	}

	d.put("a", "caf\xe9")
	require.Contains(t, d.run("read", args{"path": "a"}), "caf?\n[the file is not UTF-8")
}

func TestLsIsSortedAndPaged(t *testing.T) {
	d := setup(t, config.AccessReadOnly)
	for i := range 1001 {
		d.put(fmt.Sprintf("many/%04d", i), "")
	}
	d.put("two\nlines", "abc")

	require.Equal(t, "many/\n\"two\\nlines\"\t3\n", d.run("ls", args{}))
	require.Regexp(t, `(?s)^0000\t0\n0001.*0999\t0\n\[1001 entries in all; continue with offset=1001\]$`, d.run("ls", args{"path": "many"}))
	require.Equal(t, "1000\t0\n", d.run("ls", args{"path": "many", "offset": 1001}))
}
