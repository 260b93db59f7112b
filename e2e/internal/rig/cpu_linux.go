package rig

import (
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime reads a process's CPU clock, which also counts threads that have ended.
func CPUTime(pid int) (time.Duration, error) {
	clock := int32(^pid<<3 | 2) // as clock_getcpuclockid makes it
	var used unix.Timespec
	err := unix.ClockGettime(clock, &used)
	return time.Duration(used.Nano()), err
}
