package workspace

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stampOf makes the system call itself, because every wrapper copies the path to the
// heap, and each turn stamps all the files behind its prompt. A network file system is
// made to ask its server, or it would hide another machine's edit for up to a minute.
func stampOf(path string) stamp {
	var buffer [256]byte
	name := append(append(buffer[:0], path...), 0)

	var stat unix.Statx_t
	here := unix.AT_FDCWD
	_, _, errno := unix.Syscall6(unix.SYS_STATX, uintptr(here), uintptr(unsafe.Pointer(&name[0])),
		unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, uintptr(unsafe.Pointer(&stat)), 0)
	if errno != 0 {
		return stamp{err: errno}
	}
	return stamp{
		device: unix.Mkdev(stat.Dev_major, stat.Dev_minor), inode: stat.Ino, size: int64(stat.Size), mode: uint32(stat.Mode),
		modified: stat.Mtime.Sec*int64(time.Second) + int64(stat.Mtime.Nsec),
		changed:  stat.Ctime.Sec*int64(time.Second) + int64(stat.Ctime.Nsec),
	}
}
