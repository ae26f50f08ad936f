package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"baton.example/baton/bench/harness"
)

// isolatedVar marks the copy of this program that is inside the namespace.
const isolatedVar = "BENCH_ISOLATED"

// isolate runs this program again in a new network namespace, and exits when
// that copy does. In the copy, and in its app, it returns.
func isolate() error {
	switch {
	case harness.AppAddr() != "":
		return nil
	case os.Getenv(isolatedVar) != "":
		return raiseLoopback()
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), isolatedVar+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGTERM}
	if os.Getuid() != 0 { // A user namespace grants the right to make the other.
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return fmt.Errorf("cannot make a network namespace, which needs root or user namespaces: %w", err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}

// raiseLoopback is "ip link set lo up": in a new namespace, loopback is down.
func raiseLoopback() error {
	if err := requireLoopbackOnly(); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func requireLoopbackOnly() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("interface %s is up: Restate runs only in a loopback-only network namespace", i.Name)
		}
	}
	return err
}
