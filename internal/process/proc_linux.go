package process

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
)

const (
	probesMax = 2048 // beyond this many pids, a listing costs less than trying each
	chasesMax = 8
	// forksInFlight is how many of the newest pids may not be listed yet.
	forksInFlight = 64
)

// eachPid visits at least the pid of every process, or of every one started just
// after a pid if that is not zero. It may visit one twice, or one that is not in use.
//
// It ends with the pids given out while it ran, in their order. A process that forks
// and exits to become a daemon is thus seen either as the parent or as the child.
func eachPid(after int, visit func(pid int)) error {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return errors.New("/proc is missing, or shows another pid namespace; mount this one's there")
	}

	if last := lastPid(); after == 0 || last < after || last-after > probesMax {
		pids, err := numbersIn("/proc")
		if err != nil {
			return err
		}
		for _, pid := range pids {
			visit(pid)
		}
		after = max(0, last-forksInFlight)
	}

	for range chasesMax {
		last := lastPid()
		if last == after {
			break
		}
		if last < after {
			after = 0 // The pids have started again.
		}
		for pid := max(after, last-2*probesMax) + 1; pid <= last; pid++ {
			visit(pid)
		}
		after = last
	}
	return nil
}

// lastPid returns the pid given out last, or zero if the kernel does not tell.
func lastPid() int {
	data, _ := os.ReadFile("/proc/sys/kernel/ns_last_pid")
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(data)))
	return pid
}

// parentOf returns zero for a process that has gone.
func parentOf(pid int) int {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")

	// The name before these fields may hold spaces and brackets.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(fields[1])
	return parent
}

// childrenOf returns none for a process that has gone.
func childrenOf(pid int) []int {
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := numbersIn(tasks)

	var children []int
	for _, thread := range threads {
		data, _ := os.ReadFile(tasks + strconv.Itoa(thread) + "/children")
		children = append(children, numbers(strings.Fields(string(data)))...)
	}
	return children
}

func numbersIn(path string) ([]int, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()

	names, err := dir.Readdirnames(0)
	return numbers(names), err
}

func numbers(words []string) []int {
	var found []int
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			found = append(found, n)
		}
	}
	return found
}
