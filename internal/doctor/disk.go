package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/backup"
)

const (
	// refusingBytes is where the store stops taking new work.
	refusingBytes = 256 << 20
	lowBytes      = 1 << 30
	lowInodes     = 1000
)

func (s Subject) checkDisk(context.Context) []Finding {
	dir := s.Config.StateDir
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	for ; os.IsNotExist(err); err = unix.Statfs(dir, &disk) { // The first start makes it.
		dir = filepath.Dir(dir)
	}
	if err != nil {
		return []Finding{{Level: Failure, Message: fmt.Sprintf("%s cannot be measured: %v", dir, err), Cure: "point state_dir at a folder on a local disk"}}
	}

	then := "the gateway takes no new work"
	if s.Config.Store.URL != "" {
		then = "agents may be unable to write files"
	}
	found := judgeDisk(dir, then, int64(disk.Bavail)*int64(disk.Bsize), disk.Files, disk.Ffree) //nolint:unconvert // The types differ between systems.
	for _, draft := range slices.Concat(backup.Abandoned(s.Config.StateDir), backup.Abandoned(filepath.Dir(s.Config.StateDir))) {
		found = append(found, Finding{
			Level: Warning, Message: "a backup or a restore was killed, and left " + draft, Cure: "remove it",
			Fix: func(context.Context) error { return archive.Remove(draft) },
		})
	}
	return found
}

// judgeDisk takes a file system that counts no inodes for one that has enough.
func judgeDisk(dir, then string, free int64, inodes, freeInodes uint64) []Finding {
	const cure = "free some space on its disk; old backups and large files in workspaces are the usual cause"
	room := fmt.Sprintf("%s has %d MiB free", dir, free>>20)
	switch {
	case free < refusingBytes:
		return []Finding{{Level: Failure, Message: room + ", so " + then, Cure: cure}}
	case inodes > 0 && freeInodes < lowInodes:
		return []Finding{{Level: Failure, Message: fmt.Sprintf("%s has room for only %d more files", dir, freeInodes), Cure: "remove files from its disk; `du --inodes` finds where they are"}}
	case free < lowBytes:
		return []Finding{{Level: Warning, Message: fmt.Sprintf("%s, and under %d %s", room, refusingBytes>>20, then), Cure: cure}}
	}
	return ok("%s", room)
}
