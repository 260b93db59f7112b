package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

func zip(t *testing.T, plain []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(plain)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Bytes()
}

func unzip(t *testing.T, packed []byte) []byte {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	plain, err := io.ReadAll(r)
	require.NoError(t, err)
	return plain
}

func sampleArchive(t *testing.T) []byte {
	dir := newDir(t)
	put(t, dir, "work/notes.md", "remember the milk")
	return export(t, dir)
}

func TestAnArchiveThatIsCutShortIsRefused(t *testing.T) {
	race.SkipBulk(t)
	packed := sampleArchive(t)
	for size := len(packed) - 1; size >= 0; size -= 1 + (len(packed)-size)/2 {
		require.ErrorIs(t, restore(t, packed[:size], memory.New(), newDir(t)), ErrInvalid, "%d of %d bytes", size, len(packed))
	}
}

func TestAnAlteredOrNewerArchiveIsRefused(t *testing.T) {
	race.SkipBulk(t)
	plain := unzip(t, sampleArchive(t))
	require.NoError(t, restore(t, zip(t, plain), memory.New(), newDir(t)), "another compression alters nothing")

	for _, edit := range []struct{ old, new, cause string }{
		{"the milk", "the silk", "checksum"},
		{`"busy":true`, `"busy":null`, "checksum"},
		{`"busy":true`, `"busy":1234`, "does not hold entries"},
		{`"acme"`, `"acne"`, "head.json was altered"},
		{`"format":1`, `"format":2`, "upgrade the gateway"},
	} {
		err := restore(t, zip(t, bytes.Replace(plain, []byte(edit.old), []byte(edit.new), 1)), memory.New(), newDir(t))
		require.ErrorIs(t, err, ErrInvalid)
		require.ErrorContains(t, err, edit.cause)
	}
	require.ErrorContains(t, restore(t, zip(t, append(plain, "more"...)), memory.New(), newDir(t)), "after its end")
	require.ErrorContains(t, restore(t, plain, memory.New(), newDir(t)), "not a tar.gz")
}

func TestMembersThatLeaveTheFolderAreRefused(t *testing.T) {
	outside := t.TempDir()
	put(t, outside, "secret", "text")
	link := tar.Header{Typeflag: tar.TypeSymlink, Name: "files/link", Linkname: outside}

	for cause, cases := range map[string][][]tar.Header{
		"outside the tenant's folder": {
			{{Name: "files/../escaped"}},
			{{Name: "files/" + outside + "/escaped"}},
			{link, {Name: "files/link/escaped"}},
			{link, {Typeflag: tar.TypeLink, Name: "files/twin", Linkname: "files/link/secret"}},
			{{Typeflag: tar.TypeLink, Name: "files/twin", Linkname: outside + "/secret"}},
		},
		"twice":                {{link, {Name: "files/link"}}, {link, {Typeflag: tar.TypeDir, Name: "files/link/"}}},
		"neither a file":       {{{Typeflag: tar.TypeFifo, Name: "files/pipe"}}},
		"no export holds":      {{{Typeflag: tar.TypeSymlink, Name: "files/search", Linkname: outside}}},
		"where it should have": {{{Name: "../escaped"}}},
	} {
		for _, members := range cases {
			var plain bytes.Buffer
			out := writer{tar.NewWriter(&plain)}
			require.NoError(t, out.head(manifestName, []byte(sampleHead)))
			for _, member := range members {
				require.NoError(t, out.WriteHeader(&member))
			}
			require.NoError(t, out.Close())

			err := restore(t, zip(t, plain.Bytes()), memory.New(), newDir(t))
			require.ErrorIs(t, err, ErrInvalid)
			require.ErrorContains(t, err, cause)
		}
	}

	left, err := os.ReadDir(outside)
	require.NoError(t, err)
	require.Len(t, left, 1)
}
