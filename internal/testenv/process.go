package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Process is a program that can be ended and started again. Signals go to its id alone.
type Process struct {
	// Command makes the command of each start.
	Command func() *exec.Cmd
	// Ready, if set, returns nil once the program serves.
	Ready func(context.Context) error
	// Log is the file that gathers its output.
	Log string

	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs the program and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	log, err := os.OpenFile(p.Log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, exited := p.Command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true // Signals from the terminal are for the parent, which ends things in order.
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState says how it ended.
	}()

	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	for p.Ready != nil && p.Ready(ctx) != nil {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		err := errors.Join(context.Cause(ctx), p.Stop(os.Kill))
		output, _ := os.ReadFile(p.Log)
		return fmt.Errorf("%s did not start: %w\n%s", filepath.Base(cmd.Path), err, output[max(len(output)-1000, 0):])
	}
	return nil
}

// Signal sends a signal to the running program.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Stop ends the program with a signal, or kills it if that takes over a minute.
// It returns an error if the program had ended by itself or had to be killed.
func (p *Process) Stop(signal os.Signal) error {
	cmd := p.cmd
	if cmd == nil {
		return nil
	}
	p.cmd = nil
	if cmd.Process.Signal(signal) != nil {
		<-p.exited
		return fmt.Errorf("%s ended by itself: %s", filepath.Base(cmd.Path), cmd.ProcessState)
	}
	overdue := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	if <-p.exited; !overdue.Stop() {
		return fmt.Errorf("%s was still running %s after the signal %q", filepath.Base(cmd.Path), patience, signal)
	}
	return nil
}

// FreePort returns a loopback port that nothing listens on.
func FreePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// home is a private server's temporary directory, and the user that it runs as.
type home struct {
	dir   string
	owner *syscall.Credential
	env   []string
}

// newHome makes a home for the current user or, in place of root, for the named one.
func newHome(account string) (h home, err error) {
	if os.Geteuid() == 0 {
		u, err := user.Lookup(account)
		if err != nil {
			return h, err
		}
		h.owner = &syscall.Credential{}
		if _, err := fmt.Sscan(u.Uid+" "+u.Gid, &h.owner.Uid, &h.owner.Gid); err != nil {
			return h, err
		}
	}
	if h.dir, err = os.MkdirTemp("", "baton-"+account+"-"); err != nil {
		return h, err
	}
	h.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.dir, "LANG=C.UTF-8"}
	if h.owner != nil {
		err = os.Chown(h.dir, int(h.owner.Uid), int(h.owner.Gid))
	}
	return h, err
}

func (h home) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = h.dir, h.env, &syscall.SysProcAttr{Credential: h.owner}
	return cmd
}

func (h home) process(ready func(context.Context) error, program string, args ...string) Process {
	return Process{
		Command: func() *exec.Cmd { return h.command(program, args...) },
		Ready:   ready, Log: filepath.Join(h.dir, filepath.Base(program)+".log"),
	}
}

func (h home) run(program string, args ...string) (string, error) {
	output, err := h.command(program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(program), err, output)
	}
	return string(output), nil
}

// findProgram looks where Debian installs a server, and then on PATH.
func findProgram(debianPattern string) (string, error) {
	if found, _ := filepath.Glob(debianPattern); found != nil {
		return found[len(found)-1], nil
	}
	return exec.LookPath(filepath.Base(debianPattern))
}
