package badger

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// badgerSyncs is off, since Badger would flush the drive twice for each transaction: once
// for its value log, which we leave empty.
const badgerSyncs = false

// syncLog does on Linux just what an msync of Badger's mapping would.
func syncLog(log *os.File) error {
	var stat unix.Stat_t
	if err := cmp.Or(unix.Fdatasync(int(log.Fd())), unix.Fstat(int(log.Fd()), &stat)); err != nil {
		return fmt.Errorf("sync %s: %w", log.Name(), err)
	}
	if stat.Nlink == 0 { // Badger removes its logs in order, and never the one that it is writing.
		return fmt.Errorf("%s was removed while in use", log.Name())
	}
	return nil
}

// stopReadAhead makes the kernel cache a mapped log page by page. Read-ahead
// builds large folios, and a sync writes a whole folio for one dirty byte.
func stopReadAhead(path string) error {
	// Badger has touched the file already, so the folios of that first read-ahead
	// are unmapped and evicted. The mapping is shared, so this drops no data.
	if err := advise(filepath.Dir(path), []string{filepath.Base(path)}, unix.MADV_RANDOM, unix.MADV_DONTNEED); err != nil {
		return err
	}

	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}

func unmapPages(dir string, names []string) error { return advise(dir, names, unix.MADV_DONTNEED) }

// advise calls madvise on Badger's mappings of some files, which it does not
// expose. The caller must keep Badger from unmapping them meanwhile.
func advise(dir string, names []string, advice ...uintptr) error {
	mapped, err := findMappings(dir)
	if err != nil {
		return err
	}

	for _, name := range names {
		at, found := mapped[name]
		if !found {
			return fmt.Errorf("%s is not mapped", name)
		}
		for _, hint := range advice {
			if _, _, errno := unix.Syscall(unix.SYS_MADVISE, at.start, at.end-at.start, hint); errno != 0 {
				return fmt.Errorf("madvise %s: %w", name, errno)
			}
		}
	}
	return nil
}

type mapping struct{ start, end uintptr }

// findMappings returns where this process maps the files of a folder, by name.
func findMappings(dir string) (map[string]mapping, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	list, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}

	mapped := map[string]mapping{}
	for line := range strings.Lines(string(list)) {
		if _, name, ours := strings.Cut(line, " "+dir+"/"); ours {
			var at mapping
			if _, err := fmt.Sscanf(line, "%x-%x", &at.start, &at.end); err != nil {
				return nil, err
			}
			mapped[strings.TrimSuffix(name, "\n")] = at
		}
	}
	return mapped, nil
}
