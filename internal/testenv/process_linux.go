package testenv

import "syscall"

// dieWithParent keeps a test that panics or is killed from leaving a server behind.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
