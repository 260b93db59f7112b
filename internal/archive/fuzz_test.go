package archive

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

// An archive that is changed anywhere is refused, unless it still holds just what it did.
func FuzzAlteredBackup(f *testing.F) {
	dir := newDir(f)
	put(f, dir, "work/笔记.md", "remember the milk")
	dump := func(yield func(persistence.Owned, error) bool) {
		yield(persistence.Owned{Tenant: "acme", Entry: sampleEntries()[0]}, nil)
	}
	var packed bytes.Buffer
	require.NoError(f, WriteState(f.Context(), &packed, dump, func() ([]byte, error) { return []byte("{}"), nil }, []Tree{{Dir: dir}}))

	f.Add(uint16(0), []byte{})
	f.Add(uint16(2200), []byte("../"))
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		plain := unzip(t, packed.Bytes())
		copy(plain[int(at)%len(plain):], patch)

		a, head, err := OpenState(t.Context(), bytes.NewReader(zip(t, plain)))
		var files int
		if err == nil {
			files, _, err = a.Files("")
		}
		var keys []persistence.Key
		if err == nil {
			for owned, failure := range a.Entries {
				keys, err = append(keys, owned.Key), failure
			}
		}

		if err != nil {
			require.ErrorIs(t, err, ErrInvalid)
			return
		}
		require.Equal(t, []any{"{}", 1, []persistence.Key{sampleEntries()[0].Key}}, []any{string(head), files, keys})
	})
}

// Whatever members an archive with a good checksum has, nothing is made or changed outside the folder.
// A line is a member's type, its name and what it links to.
func FuzzMembers(f *testing.F) {
	f.Add("5 a/\n0 a/f\n1 g files/a/f\n2 l ../other")
	f.Add("2 l ../other\n0 l/f")
	f.Add("2 l ../other/keep\n1 h files/l\n0 ../x")
	f.Fuzz(func(t *testing.T, members string) {
		dir := newDir(t)
		keep := put(t, filepath.Dir(dir), "other/keep", "mine")
		before := lstat(t, keep)

		var packed bytes.Buffer
		require.NoError(t, write(t.Context(), &packed, func(out writer) error { return out.head(manifestName, []byte(sampleHead)) }, func(out writer) error {
			for line := range strings.SplitSeq(members[:min(len(members), 200)], "\n") {
				if words := append(strings.Fields(line), ""); len(words) > 2 {
					// One that tar cannot write is in no archive.
					_ = out.WriteHeader(&tar.Header{Typeflag: words[0][0], Name: filesPrefix + words[1], Linkname: words[2], Mode: 0o700})
				}
			}
			return nil
		}))
		_ = restore(t, packed.Bytes(), memory.New(), dir)

		for folder, count := range map[string]int{"..": 2, "../..": 1, "../other": 1} {
			found, err := os.ReadDir(filepath.Join(dir, folder))
			require.NoError(t, err)
			require.Len(t, found, count)
		}
		require.Equal(t, before.Sys(), lstat(t, keep).Sys())
	})
}
