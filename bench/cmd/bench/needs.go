package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"baton.example/baton/bench/harness"
)

const restateVersion = "1.8.1"

// need is a server that some jobs cannot do without.
type need struct {
	name string
	// optional marks a peer whose absence does not put "the best peer" in doubt.
	optional bool
	find     func(ctx context.Context, tools string) finding
}

// finding is a need's version, with its program if the driver has to start it, or why there is none.
type finding struct {
	version, program string
	err              error
}

var (
	postgresServer = &need{name: "PostgreSQL", find: running(harness.PostgresVersion, "BENCH_POSTGRES")}
	rabbitMQServer = &need{name: "RabbitMQ", find: running(harness.RabbitMQVersion, "BENCH_AMQP")}
	restateServer  = &need{name: "Restate", find: installRestate}
	temporalServer = &need{name: "Temporal", find: findTemporal, optional: true}

	allNeeds = []*need{postgresServer, rabbitMQServer, restateServer, temporalServer}
)

// peers gives, for each driver, the server that it needs and the module whose version is reported.
var peers = map[string]struct {
	need   *need
	module string
}{
	"amqp":     {rabbitMQServer, "github.com/rabbitmq/amqp091-go"},
	"dbos":     {postgresServer, "github.com/dbos-inc/dbos-transact-golang"},
	"pgx":      {postgresServer, "github.com/jackc/pgx/v5"},
	"restate":  {restateServer, "github.com/restatedev/sdk-go"},
	"river":    {postgresServer, "github.com/riverqueue/river"},
	"temporal": {temporalServer, "go.temporal.io/sdk"},
}

func needsOf(j job) (needs []*need) {
	if n := peers[j.peer].need; n != nil {
		needs = append(needs, n)
	}
	if j.store == postgres {
		needs = append(needs, postgresServer)
	}
	if strings.Contains(j.args, "-workload w3") {
		needs = appendNew(needs, rabbitMQServer)
	}
	return needs
}

// running finds a server that the user provides.
func running(version func(context.Context) (string, error), variable string) func(context.Context, string) finding {
	return func(ctx context.Context, _ string) (f finding) {
		if f.version, f.err = version(ctx); f.err != nil {
			f.err = fmt.Errorf("start it on this machine, or give its URL in %s (%w)", variable, f.err)
		}
		return f
	}
}

// installRestate takes the package that holds the program for this platform.
// The one that wraps it, @restatedev/restate-server, adds only a launcher and install analytics.
func installRestate(ctx context.Context, tools string) finding {
	pkg := "@restatedev/restate-server-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	prefix := filepath.Join(tools, "restate-"+restateVersion)
	f := finding{version: restateVersion, program: filepath.Join(prefix, "node_modules", pkg, "bin", "restate-server")}
	if _, err := os.Stat(f.program); err == nil {
		return f
	}
	pkg += "@" + restateVersion
	log.Printf("installing %s into %s", pkg, prefix)
	npm := exec.CommandContext(ctx, "npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", pkg)
	npm.Stdout, npm.Stderr = os.Stderr, os.Stderr
	if err := npm.Run(); err != nil {
		f.err = fmt.Errorf("npm could not install %s (%w)", pkg, err)
	}
	return f
}

func findTemporal(ctx context.Context, _ string) finding {
	program, err := exec.LookPath("temporal")
	if err != nil {
		return finding{err: errors.New("it is optional, and runs if its CLI, temporal, is on PATH")}
	}
	version, err := exec.CommandContext(ctx, program, "--version").Output()
	return finding{strings.TrimPrefix(strings.TrimSpace(string(version)), "temporal version "), program, err}
}
