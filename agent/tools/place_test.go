package tools_test

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestFilesOutsideTheWorkspaceNeedFullAccess(t *testing.T) {
	d := setup(t, config.AccessWorkspace)
	d.put("../work-2/note", "private")
	require.NoError(t, os.Symlink("../work-2/note", d.path("file-link")))
	require.NoError(t, os.Symlink(d.path("../work-2"), d.path("folder-link")))
	require.NoError(t, os.Symlink("../work-2/new", d.path("dangling")))
	paths := []string{"../work-2/note", d.path("../work-2/note"), "file-link", "folder-link/note", "a/../../work-2/note"}

	for _, path := range append(paths, "..", "folder-link/new") {
		d.refuses("read", args{"path": path}, "outside the workspace")
		d.refuses("ls", args{"path": path}, "outside the workspace")
		d.refuses("grep", args{"path": path, "pattern": "p"}, "outside the workspace")
		d.refuses("write", args{"path": path, "content": "x"}, "outside the workspace")
		d.refuses("edit", args{"path": path, "old_string": "p", "new_string": "x"}, "outside the workspace")
	}
	d.refuses("write", args{"path": "dangling", "content": "x"}, "leads nowhere")
	d.refuses("write", args{"path": "dangling/deeper", "content": "x"}, "escapes")
	require.Equal(t, "[no matches]", d.run("grep", args{"pattern": "private"}))

	d.scope.Access = config.AccessFull
	require.Equal(t, "note\t7\n", d.run("ls", args{"path": "folder-link"}))
	for _, path := range paths {
		require.Equal(t, "private", d.run("read", args{"path": path}))
	}
	d.run("write", args{"path": "../new/folder/file", "content": "x"})
	require.Equal(t, "x", d.get("../new/folder/file"))
}

func TestAbsolutePathsAndLinksWorkInsideTheWorkspace(t *testing.T) {
	d := setup(t, config.AccessWorkspace)
	d.put("../real/note", "old")
	require.NoError(t, os.Symlink("real", d.scope.Workspace))
	require.NoError(t, os.Symlink(d.path("note"), d.path("link")))

	d.run("write", args{"path": "link", "content": "new"})
	require.Equal(t, "new", d.run("read", args{"path": d.path("note")}))
	require.Equal(t, "link\tlink\nnote\t3\n", d.run("ls", args{}))
}

func TestWorkspaceIsMadePrivateOnDemand(t *testing.T) {
	d := setup(t, config.AccessReadOnly)

	require.Equal(t, "[the folder is empty]", d.run("ls", args{}))
	info, err := os.Stat(d.scope.Workspace)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
}

func TestWhatIsNotATextFileIsRefusedWithoutHanging(t *testing.T) {
	d := setup(t, config.AccessFull)
	d.put("folder/image", "\x89PNG\x00\x00")
	require.NoError(t, syscall.Mkfifo(d.path("fifo"), 0o600))
	require.NoError(t, os.Symlink("loop", d.path("loop")))

	for path, why := range map[string]string{
		"fifo": "pipe", os.DevNull: "device", "folder": "use ls", "/": "use ls", "folder/image": "binary",
		"loop": "leads nowhere", "absent": "absent: no such file", "fifo/a": "not a directory",
	} {
		d.refuses("read", args{"path": path}, why)
	}
	d.refuses("read", args{"path": "fifo/a/b"}, "not a directory")
	d.refuses("write", args{"path": "fifo", "content": "x"}, "pipe")
	d.refuses("edit", args{"path": "fifo", "old_string": "a", "new_string": "b"}, "pipe")
	require.Equal(t, "[no matches]", d.run("grep", args{"pattern": "PNG"}))

	require.NoError(t, syscall.Mkfifo(d.path("../fifo"), 0o600))
	d.refuses("read", args{"path": "../fifo/a"}, "not a directory")
}
