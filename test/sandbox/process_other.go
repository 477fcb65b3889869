//go:build !linux

package sandbox

import "syscall"

// tiedToParent leaves a child in this process's group, which is the nearest thing to Linux's parent-death signal.
func tiedToParent() *syscall.SysProcAttr { return nil }
