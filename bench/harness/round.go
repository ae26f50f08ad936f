package harness

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// The driver hands these to the app in its environment.
const (
	appAddrVar = "BENCH_APP_ADDR"
	sinkURLVar = "BENCH_SINK_URL"
	storeVar   = "BENCH_STORE"
)

// stopLimit is how long a process may take to stop before it is killed.
const stopLimit = 20 * time.Second

var sinkURL = os.Getenv(sinkURLVar)

// AppAddr is the address that the app must listen on. It is empty in the driver.
func AppAddr() string { return os.Getenv(appAddrVar) }

// Store is, in the app, the value of Round.Store.
func Store() string { return os.Getenv(storeVar) }

// Round owns the processes and storage of one measurement.
type Round struct {
	// N and Serial are the sizes of the throughput phase and the latency phase.
	N, Serial int
	// Dir is an empty directory, removed after the round.
	Dir string
	// Store tells the app where its storage is: a path, an address or a URL.
	Store string
	// AppAddr is where the app listens once StartApp has returned.
	AppAddr string
	Sink    *Sink
	Result  Result

	abort     context.CancelCauseFunc
	database  *database
	processes []*process
	launched  time.Time
}

type process struct {
	name     string
	pid      int
	stopping atomic.Bool
	exited   chan struct{}
	cmd      *exec.Cmd
}

func newRound(abort context.CancelCauseFunc) (*Round, error) {
	sink, err := startSink()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(*workDir, "round-")
	return &Round{N: *loadSize, Serial: *serialSize, Dir: dir, Sink: sink, abort: abort}, err
}

// Spawn starts a process that is measured, and ended with the round. It gets
// the driver's environment, env and the -env flags. If it exits, the round fails.
func (r *Round) Spawn(name string, env []string, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Env = slices.Concat(os.Environ(), env, extraEnv)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if r.launched.IsZero() {
		r.launched = time.Now()
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p := &process{name: name, pid: cmd.Process.Pid, exited: make(chan struct{}), cmd: cmd}
	r.processes = append(r.processes, p)
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // ProcessState says how it ended.
		if !p.stopping.Load() {
			r.abort(fmt.Errorf("the %s ended early: %s", name, cmd.ProcessState))
		}
	}()
	return nil
}

// SpawnApp starts Peer.App in a new process.
func (r *Round) SpawnApp() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	r.AppAddr = FreeAddr()
	env := []string{
		appAddrVar + "=" + r.AppAddr, sinkURLVar + "=" + r.Sink.URL,
		storeVar + "=" + r.Store, "GOGC=" + *appGOGC,
	}
	return r.Spawn("app", env, self, os.Args[1:]...)
}

// StartApp starts Peer.App and waits until it listens.
// The result is the client of an app that calls Engine.Serve.
func (r *Round) StartApp(ctx context.Context) (Engine, error) {
	if err := r.SpawnApp(); err != nil {
		return Engine{}, err
	}
	return engineAt("http://" + r.AppAddr), AwaitListener(ctx, r.AppAddr)
}

func (r *Round) stopProcesses() {
	for _, p := range slices.Backward(r.processes) {
		p.stopping.Store(true)
		_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have exited already.
		overdue := time.AfterFunc(stopLimit, func() { _ = p.cmd.Process.Kill() })
		<-p.exited
		overdue.Stop()
	}
	r.processes = nil
}

func (r *Round) close() {
	r.stopProcesses()
	r.Sink.server.Close()
	if r.database != nil {
		if err := dropDatabase(context.Background(), r.database.name); err != nil {
			log.Print(err)
		}
	}
	if err := os.RemoveAll(r.Dir); err != nil {
		log.Print(err)
	}
}

// diskBytes is the size of the round's database (without WAL), or else of its files.
func (r *Round) diskBytes(ctx context.Context) (int64, error) {
	if r.database != nil {
		return r.database.size(ctx)
	}
	var total int64
	err := filepath.WalkDir(r.Dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !strings.HasSuffix(entry.Name(), "-wal") {
			total += info.Size()
		}
		return nil
	})
	return total, err
}

// FreeAddr returns an unused loopback address.
func FreeAddr() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// Retry calls attempt until it succeeds or ctx ends.
func Retry(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		if ended := Sleep(ctx, 5*time.Millisecond); ended != nil {
			return fmt.Errorf("%w: last attempt: %w", ended, err)
		}
	}
}

// AwaitListener waits until addr accepts a connection.
func AwaitListener(ctx context.Context, addr string) error {
	return Retry(ctx, func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
