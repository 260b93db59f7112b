package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/disk"
)

// carryConfig writes the config where there is none. Beside one that differs it puts a proposal,
// which is named after its text, so that none is ever replaced.
func (r run) carryConfig(context.Context) error {
	path := r.options.Config
	had, _ := os.ReadFile(path) // A link that leads nowhere is the user's own, too.
	if _, err := os.Lstat(path); err == nil && string(had) != r.text {
		path = strings.TrimSuffix(path, filepath.Ext(path)) + ".openclaw-" + digest(r.text)[:8] + ".yaml"
		r.report.Proposed = true
	}
	r.report.Config = path
	if _, err := os.Lstat(path); r.rehearsal() || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := writeNew(path, r.text); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func writeNew(path, text string) error {
	root, err := makeRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()

	return withStaging(root, func() error {
		staged := filepath.Join(staging, "config")
		if err := disk.Create(root.OpenFile, staged, 0o600, strings.NewReader(text)); err != nil {
			return err
		}
		return errors.Join(publish(root, staged, filepath.Base(path)), disk.SyncFolder(root.OpenFile, "."))
	})
}
