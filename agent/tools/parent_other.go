//go:build !linux

package tools

import "syscall"

// dieWithParent leaves the job to the group's leader: there is no parent-death
// signal here.
func dieWithParent(*syscall.SysProcAttr) {}
