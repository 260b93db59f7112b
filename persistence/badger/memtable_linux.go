package badger

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// flushDrive has nothing to do: on Linux, Badger's msync reaches the medium.
func flushDrive(string) error { return nil }

// stopReadAhead makes the kernel cache a mapped log page by page. Read-ahead
// builds large folios, and a sync writes a whole folio for one dirty byte.
func stopReadAhead(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	start, end, err := findMapping(file)
	if err != nil {
		return err
	}
	// Badger has touched the file already, so the folios of that first read-ahead
	// are unmapped and evicted. The mapping is shared, so this drops no data.
	for _, advice := range []uintptr{unix.MADV_RANDOM, unix.MADV_DONTNEED} {
		if _, _, errno := unix.Syscall(unix.SYS_MADVISE, start, end-start, advice); errno != 0 {
			return fmt.Errorf("madvise %s: %w", path, errno)
		}
	}
	return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}

// findMapping returns the addresses at which this process maps a file.
func findMapping(file *os.File) (start, end uintptr, err error) {
	// The kernel's own name for the file is the one in the list of mappings.
	path, err := os.Readlink(filepath.Join("/proc/self/fd", strconv.Itoa(int(file.Fd()))))
	if err != nil {
		return 0, 0, err
	}
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return 0, 0, err
	}

	for line := range strings.Lines(string(mappings)) {
		if _, name, _ := strings.Cut(line, " /"); "/"+name == path+"\n" {
			_, err := fmt.Sscanf(line, "%x-%x", &start, &end)
			return start, end, err
		}
	}
	return 0, 0, fmt.Errorf("%s is not mapped", path)
}
