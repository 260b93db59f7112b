package tools

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/pictures"
)

// ReadFile returns a file of at most limit bytes, by a path from a model. Unless the
// access is full, it must be in the workspace. The error is for the model.
func ReadFile(scope agent.Scope, path string, limit int64) ([]byte, error) {
	p, err := locate(scope, path)
	if err != nil {
		return nil, err
	}
	defer p.root.Close()

	file, err := p.openFile()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return p.readWhole(context.Background(), file, limit)
}

func (p place) readWhole(ctx context.Context, file *os.File, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("%s is larger than the limit of %d bytes; make a smaller copy", p.shown, limit)
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}

	data, err := io.ReadAll(io.LimitReader(cancellable{ctx, file}, limit+1)) // It may be growing.
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, p.explain(err)
}

// isImage reports whether a file is in one of the formats that models take, whatever its name.
func isImage(file *os.File) bool {
	head := make([]byte, 16)
	n, _ := file.ReadAt(head, 0)
	return pictures.Accepted(http.DetectContentType(head[:n]))
}

func show(ctx context.Context, scope agent.Scope, p place, file *os.File) (string, error) {
	image, err := p.readWhole(ctx, file, agent.AttachmentBytesMax)
	if err != nil {
		return "", err
	}
	if err := scope.Show(ctx, image); err != nil {
		return "", fmt.Errorf("%s: %w", p.shown, err)
	}
	return withNote("", "the image is attached"), nil
}
