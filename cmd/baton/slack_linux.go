package main

import (
	"runtime"
	"syscall"
	"time"
)

const (
	// timerSlack is how late the kernel may end a sleep. Baton's own times are whole milliseconds.
	timerSlack = 500 * time.Microsecond
	// With more cores than this, one is usually free for the runtime's monitor.
	fewCores = 4
)

// Go's monitor thread wakes every 20 µs or so while a server is busy. On a small virtual
// machine, the interrupts and the threads that it displaces cost about 7% of the speed.
func init() {
	if runtime.NumCPU() <= fewCores {
		// A build with cgo cannot do this, and goes without.
		_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
	}
}
