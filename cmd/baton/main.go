// Command baton is the Baton server and its command-line client.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // cron zones must work in an image that has no zone files

	"baton.example/baton/internal/cli"
)

// ballast keeps the collector from running many times a second on a small heap.
// It is never touched, so it takes no memory itself.
var ballast = make([]byte, 14<<20)

// gcPercent is twice Go's default. Each collection marks every compiled rule
// again, so at the default a large catalog slows all work down.
const gcPercent = 200

func main() {
	defer runtime.KeepAlive(ballast)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(cli.Run(ctx, os.Args[1:], cli.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}))
}
