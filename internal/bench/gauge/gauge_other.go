//go:build !linux

package gauge

import (
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// CPU returns the time that a process has run, without that of its children, to 10 ms.
func CPU(pid int) (time.Duration, error) {
	text, err := column(pid, "time")
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strings.Replace(text, ":", "m", 1) + "s")
}

// Memory returns the bytes of a process that are resident.
func Memory(pid int) (int64, error) {
	text, err := column(pid, "rss")
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseInt(text, 10, 64)
	return kib << 10, err
}

// Written fails on this system.
func Written(int) (int64, error) {
	return 0, errors.New("only Linux counts the bytes that a process writes to disk")
}

// Processor names this machine's, if the system does.
func Processor() string {
	name, _ := exec.Command("/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string").Output() // Some have none.
	return strings.TrimSpace(string(name))
}

func column(pid int, name string) (string, error) {
	text, err := exec.Command("/bin/ps", "-o", name+"=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return "", fmt.Errorf("ask ps about process %d: %w", pid, err)
	}
	return strings.TrimSpace(string(text)), nil
}
