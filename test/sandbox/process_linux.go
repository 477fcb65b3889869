package sandbox

import "syscall"

// tiedToParent has the kernel kill a child when this process dies, however that happens. The child's
// own process group keeps Ctrl-C from it, so that Stop ends things in order.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
