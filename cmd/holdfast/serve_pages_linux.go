package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapStartUp takes the program's own pages out of its resident set, from where those in use come back
// at once. Most were touched only by the initialisers of libraries that this config never calls.
func unmapStartUp() {
	self, _ := os.Readlink("/proc/self/exe")
	mappings, _ := os.ReadFile("/proc/self/smaps") // Without either, no page is found.

	var start, end uintptr
	var access string
	var own bool
	for line := range strings.Lines(string(mappings)) {
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access); err == nil {
			own = access[1] != 'w' && strings.HasSuffix(line, " "+self+"\n")
		} else if own && strings.Join(strings.Fields(line), " ") == "Anonymous: 0 kB" { // A page that was written, as by relocation, would be lost.
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
