package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func archiveOf(t *testing.T, names ...string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range names {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))}))
		_, err := archive.Write([]byte(name))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return packed.Bytes()
}

func fileOf(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "发布 1.tar.gz")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestWhatIsNoHoldfastBinaryIsRefusedAndLeavesNothing(t *testing.T) {
	whole := archiveOf(t, "README.md", "holdfast")
	altered := bytes.Clone(whole)
	altered[len(altered)-6]++
	thisTest, err := os.Executable()
	require.NoError(t, err)
	fifo := filepath.Join(t.TempDir(), "fifo")
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))

	for path, want := range map[string]string{
		fileOf(t, nil):                           "not a Holdfast binary",
		fileOf(t, []byte("#!/bin/sh\nexit 0\n")): "not a Holdfast binary",
		thisTest:                                 "not a Holdfast binary",
		fileOf(t, whole):                         "not a Holdfast binary",
		fileOf(t, whole[:len(whole)/2]):          "cannot be unpacked",
		fileOf(t, altered):                       "cannot be unpacked",
		fileOf(t, archiveOf(t, "go.mod")):        "no file named holdfast",
		t.TempDir():                              "not a file",
		fifo:                                     "not a file",
		filepath.Join(t.TempDir(), "absent"):     "no such file",
	} {
		folder := Folder{StateDir: t.TempDir()}
		require.ErrorContains(t, folder.Stage(t.Context(), nil, "1", Source{From: path}), want)
		left, err := os.ReadDir(folder.scratch(""))
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestOnlyTheProgramLeavesAnArchiveWhateverItsPath(t *testing.T) {
	dir := t.TempDir()
	to := filepath.Join(dir, "candidate")

	require.NoError(t, unpack(fileOf(t, archiveOf(t, "completions/holdfast.bash", "../release/holdfast", "README.md")), to))

	text, err := os.ReadFile(to)
	require.NoError(t, err)
	require.Equal(t, "../release/holdfast", string(text))
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 1)
}

func TestADownloadMustMatchAChecksumThatCanBeTrusted(t *testing.T) {
	release := archiveOf(t, "holdfast")
	sum := fmt.Sprintf("%x", sha256.Sum256(release))
	list := "\ufeff" + strings.ToUpper(sum) + " *发布 1.tar.gz\r\n" + strings.Repeat("0", 64) + "  other.tar.gz\r\n"
	files := http.NewServeMux()
	plain, secure := httptest.NewServer(files), httptest.NewTLSServer(files)
	defer plain.Close()
	defer secure.Close()
	files.HandleFunc("/v1/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(release)
	})
	files.HandleFunc("/sums", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(list)) })
	files.Handle("/moved", http.RedirectHandler(plain.URL+"/sums", http.StatusFound))
	address := plain.URL + "/v1/发布%201.tar.gz?token=hunter2"

	for source, want := range map[Source]string{
		{address, sum}: "",
		{address, "SHA256:" + strings.ToUpper(sum)}:            "",
		{address, secure.URL + "/sums"}:                        "",
		{address, fileOf(t, []byte(list))}:                     "",
		{fileOf(t, release), sum}:                              "",
		{fileOf(t, release[1:]), sum}:                          "should be " + sum,
		{address, ""}:                                          "needs its checksum",
		{address, sum[1:]}:                                     "not 64 hexadecimal digits",
		{address, plain.URL + "/sums"}:                         "unless it comes over https",
		{address, secure.URL + "/moved"}:                       "from https to http",
		{plain.URL + "/v1/other.tar.gz", secure.URL + "/sums"}: "should be 0000",
		{plain.URL + "/v1/third.tar.gz", secure.URL + "/sums"}: "has no checksum for it",
		{plain.URL + "/absent?token=hunter2", sum}:             "answered 404",
		{"gopher://127.0.0.1/?token=hunter2", sum}:             "unsupported protocol",
	} {
		err := source.fetch(t.Context(), secure.Client(), filepath.Join(t.TempDir(), "fetched"))
		if want == "" {
			require.NoError(t, err, source)
		} else {
			require.ErrorContains(t, err, want, source)
		}
		require.NotContains(t, fmt.Sprint(err, source.Label()), "hunter2")
	}
}
