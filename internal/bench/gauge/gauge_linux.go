package gauge

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// CPU returns the time that a process has run, without that of its children.
func CPU(pid int) (time.Duration, error) {
	clock := int32(^pid<<3 | 2) // as clock_getcpuclockid makes it
	var used unix.Timespec
	err := unix.ClockGettime(clock, &used)
	return time.Duration(used.Nano()), err
}

// Memory returns the bytes of a process that are resident.
func Memory(pid int) (int64, error) {
	kib, err := numberOf(pid, "status", "VmRSS")
	return kib << 10, err
}

// Written returns the bytes that a process has sent on their way to a disk.
func Written(pid int) (int64, error) { return numberOf(pid, "io", "write_bytes") }

// Processor names this machine's, if the system does.
func Processor() string {
	name, _ := field("/proc/cpuinfo", "model name") // Some have none.
	return name
}

func numberOf(pid int, file, name string) (number int64, err error) {
	text, err := field(fmt.Sprintf("/proc/%d/%s", pid, file), name)
	if err == nil {
		_, err = fmt.Sscan(text, &number)
	}
	return number, err
}

func field(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}
