package config

import (
	"context"
	"os"
	"time"
)

const (
	watchInterval = 500 * time.Millisecond
	// settledLooks is how many more looks must find the same content: a second's worth.
	settledLooks = 2
)

// Watch calls changed each time that the file's content has changed and then stayed
// the same for a second, until ctx ends. It takes path as [Load] does, and the
// content at its start as known. Appearing, being emptied and going are changes too,
// so check [Config.Digest] before putting what is loaded into effect.
//
// It reads the file twice a second. Unlike notifications, that sees through renames,
// swapped links and network mounts alike.
func Watch(ctx context.Context, path string, changed func()) {
	path, _ = readEnvironment().configPath(path) // With no home there is no file, and nothing changes.

	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()

	known := look(path)
	latest, steady := known, 0
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}

		if now := look(path); now != latest {
			latest, steady = now, 0
		} else if steady++; steady >= settledLooks && latest != known {
			known = latest
			changed()
		}
	}
}

// look opens only a regular file: a pipe would block it.
func look(path string) source {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return source{}
	}
	text, err := readText(path)
	return source{text: text, exists: err == nil}
}
