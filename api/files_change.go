package api

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"

	"github.com/google/renameio/v2"

	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/disk"
)

const (
	// FileBytesMax is the largest file that can be put in a workspace.
	FileBytesMax = 10 << 20
	blockBytes   = 4096
)

// FileContent is a file to put in a workspace.
type FileContent struct {
	Data       []byte `json:"data" doc:"Up to 10 MiB, in base64."`
	Executable bool   `json:"executable,omitempty"`
}

// Removed is what came of removing a file or a folder.
type Removed struct {
	DiskBytes int64 `json:"disk_bytes" doc:"What it took."`
}

type writeFileInput struct {
	FilePath
	Body FileContent
}

func (w *workspaces) writeFile(ctx context.Context, who caller, in *writeFileInput) (*struct{}, error) {
	if len(in.Body.Data) > FileBytesMax {
		return nil, &problem{status: http.StatusRequestEntityTooLarge, code: "request_too_large", message: fmt.Sprintf("the file is over the limit of %d MiB", FileBytesMax>>20)}
	}
	return nil, w.atFile(ctx, who, in.FilePath, func(root *os.Root, name string) error {
		growth := onDisk(int64(len(in.Body.Data)))
		if old, err := root.Lstat(name); err == nil && old.IsDir() {
			return fileProblem(name, errors.New("it is a folder; name a file in it"))
		} else if err == nil {
			growth -= onDisk(old.Size())
		}
		if err := w.reserve(ctx, who, growth); err != nil {
			return err
		}
		err := replaceFile(root, name, in.Body)
		if err != nil {
			w.Quotas.Of(who.tenant).Stored(-growth)
		}
		return fileProblem(name, err)
	})
}

func onDisk(bytes int64) int64 { return max(1, (bytes+blockBytes-1)/blockBytes) * blockBytes }

// reserve counts a change in a tenant's storage, unless it is growth that its quota has no room for.
func (w *workspaces) reserve(ctx context.Context, who caller, growth int64) error {
	if who.Config.Tenancy == nil {
		return nil
	}
	account := w.Quotas.Of(who.tenant)
	if _, err := account.Use(ctx); err != nil { // Until it has been measured, it counts as empty.
		return err
	}
	account.Stored(growth)
	if growth <= 0 {
		return nil
	}
	err := account.CheckStorage()
	if full, ok := errors.AsType[*quota.Exceeded](err); ok {
		account.Stored(-growth)
		full.Reason = "with this file, " + full.Reason
	}
	return err
}

// replaceFile puts a file on disk, or leaves the old one whole. It replaces a link, and not its target.
func replaceFile(root *os.Root, name string, content FileContent) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	dir, err := root.OpenRoot(asFolder(path.Dir(name)))
	if err != nil {
		return err
	}
	defer dir.Close()

	mode := fs.FileMode(0o644)
	if content.Executable {
		mode = 0o755
	}
	file, err := renameio.NewPendingFile(path.Base(name), renameio.WithRoot(dir), renameio.WithPermissions(mode))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // It acts only after another error, which is the one to report.
	if _, err := file.Write(content.Data); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return disk.SyncParents(root, name)
}

type removeFileInput struct {
	FilePath
	Recursive bool `query:"recursive" doc:"Needed for a folder, which goes with all in it."`
}

func (w *workspaces) removeFile(ctx context.Context, who caller, in *removeFileInput) (*body[Removed], error) {
	var removed Removed
	err := w.atFile(ctx, who, in.FilePath, func(root *os.Root, name string) error {
		switch info, err := root.Lstat(name); {
		case err != nil:
			return fileProblem(name, err)
		case name == ".":
			return invalid("", "a workspace itself cannot be removed; name a file or a folder in it")
		case info.IsDir() && !in.Recursive:
			return fileProblem(name, errors.New("it is a folder; to remove it with all in it, pass -r, or recursive=true"))
		}
		removed.DiskBytes, _ = archive.SizeIn(root, name) // The next measure mends a count that is short.
		if err := archive.RemoveIn(root, name); err != nil {
			return fileProblem(name, err)
		}
		w.Quotas.Of(who.tenant).Stored(-removed.DiskBytes)
		return nil
	})
	return &body[Removed]{removed}, err
}
