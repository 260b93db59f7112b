package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// pages is a range of addresses.
type pages struct{ start, end uintptr }

// unmapStartUp takes the program's own pages out of its resident set, to which those in use come back
// at once. Most were touched only by the initialisers of libraries that this config never calls.
func unmapStartUp() {
	self, _ := os.Readlink("/proc/self/exe")
	smaps, _ := os.ReadFile("/proc/self/smaps") // Without either, no page is found.
	for _, clean := range cleanPages(string(smaps), self) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, clean.start, clean.end-clean.start, unix.MADV_DONTNEED)
	}
}

// cleanPages returns the mappings of a file that hold just what the file does. Any other, such as
// one that was relocated and then made read-only, would lose what was written to it.
func cleanPages(smaps, file string) (clean []pages) {
	var last *pages // nil if that mapping is no candidate
	for line := range strings.Lines(smaps) {
		var mapped pages
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &mapped.start, &mapped.end, &access); err == nil {
			if last = nil; !strings.Contains(access, "w") && strings.HasSuffix(line, " "+file+"\n") && file != "" {
				last = &mapped
			}
		} else if last != nil && strings.Join(strings.Fields(line), " ") == "Anonymous: 0 kB" {
			clean = append(clean, *last)
		}
	}
	return clean
}
