// Package baton runs business processes that are written as data.
//
// Open starts a node on a database, Handler serves its HTTP API, and Close
// stops it. The baton command is a thin user of these three. A program can
// also add actions written in Go, with Options.Actions, and drive the node
// directly, with Load, Publish, Fire, Notify and Wait.
package baton

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/alert"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/builtin"
	"baton.example/baton/internal/channel"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/janitor"
	"baton.example/baton/internal/rabbitmq"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/secret"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/store"
	"baton.example/baton/internal/telemetry"
)

// answerTimeout is how long requests in hand may still use the database once the engine has stopped.
const answerTimeout = 2 * time.Second

// Node is one running Baton. Several may share a PostgreSQL database.
type Node struct {
	db      *store.DB
	engine  *engine.Engine
	brokers *rabbitmq.Brokers
	api     *api.Server
	sql     *builtin.SQL

	// intake counts the goroutines beside the engine, such as those that follow the brokers and the directory.
	intake     sync.WaitGroup
	stopIntake context.CancelFunc

	// stopRecording returns once the last statistics and spans have been handed on.
	stopRecording func()

	closing  sync.Once
	closed   atomic.Bool
	closeErr error
}

// Open starts a node. If it fails, no work has begun. ctx bounds only the start.
func Open(ctx context.Context, options Options) (*Node, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, options.DB)
	if err != nil {
		return nil, err
	}
	n := &Node{db: db}
	if err := n.start(ctx, options); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return n, nil
}

func (n *Node) start(ctx context.Context, o Options) error {
	definitions, err := registry.Open(ctx, n.db, registry.Options{
		Limits: spec.Limits{Bytes: o.Limits.DefinitionBytes, Nesting: o.Limits.Nesting}, Logger: o.Logger,
	})
	if err != nil {
		return err
	}
	if err := announce(ctx, definitions, o.Actions); err != nil {
		return err
	}
	if o.Dir != "" {
		if err := definitions.LoadDir(ctx, o.Dir); err != nil {
			return err
		}
	}
	tokens := auth.New(n.db, o.Token)
	if o.TokenFile != "" {
		if made, err := tokens.EnsureAdmin(ctx, o.TokenFile); err != nil {
			return err
		} else if made {
			o.Logger.Info("made an admin token", "file", o.TokenFile)
		}
	}

	links, err := auth.OpenLinks(ctx, n.db, o.PublicURL)
	if err != nil {
		return err
	}

	limits, secrets := o.coreLimits(), secret.FromEnv()
	channels := channel.New(channel.Config{Catalogs: definitions, Secrets: secrets, AckURL: links.URL})
	recorder := telemetry.New(telemetry.Config{Store: n.db, Catalog: definitions.Current, Logger: o.Logger, Getenv: os.Getenv})
	n.sql = builtin.NewSQL(limits)
	n.engine = engine.New(engine.Config{
		Observe: recorder.Observe,
		Store:   n.db, Catalogs: definitions, Secrets: secrets, Limits: limits, Logger: o.Logger,
		Actions: withActions(o.Actions, map[string]action.Func{
			"http":    builtin.HTTP(limits),
			"sql":     n.sql.Call,
			"channel": channels.Send,
			// The brokers need the engine too, so they are looked up at the call.
			"publish": func(ctx context.Context, call action.Call) (any, error) { return n.brokers.Publish(ctx, call) },
		}),
	})
	n.brokers = rabbitmq.New(rabbitmq.Config{Engine: n.engine, Catalogs: definitions, Secrets: secrets, Limits: limits, Logger: o.Logger})
	n.api = api.New(api.Config{
		Engine: n.engine, Store: n.db, Registry: definitions, Brokers: n.brokers, Tokens: tokens, Links: links,
		Secrets: secrets, Logger: o.Logger, Send: channels.Send, Telemetry: recorder, Mask: o.Mask, GoActions: namesOf(o.Actions),
		Limits: limits, RequestBytes: o.Limits.RequestBytes, RequestEvents: o.Limits.RequestEvents,
	})
	if err := n.engine.Start(ctx); err != nil {
		n.brokers.Close()
		return err
	}

	n.stopRecording = recorder.Start()
	ctx, n.stopIntake = context.WithCancel(context.WithoutCancel(ctx))
	n.intake.Go(func() { n.brokers.Consume(ctx) })
	n.intake.Go(func() {
		alert.Watcher{Store: n.db, Catalog: definitions.Current, Do: n.engine.Do, Logger: o.Logger}.Run(ctx)
	})
	n.intake.Go(func() { n.api.Report(ctx) })
	n.intake.Go(func() { (&janitor.Janitor{Store: n.db, Engine: n.engine, Retain: o.Retain, Logger: o.Logger}).Run(ctx) })
	if o.Dir != "" {
		n.intake.Go(func() {
			if err := definitions.WatchDir(ctx, o.Dir); ctx.Err() == nil {
				o.Logger.Error("the directory is no longer watched", "dir", o.Dir, "error", err)
			}
		})
	}
	return nil
}

// Handler serves the API, the hooks, the links that acknowledge and the health checks, from the root of a server.
func (n *Node) Handler() http.Handler { return n.api }

// Close stops the node. It takes nothing new, ends long polls, lets calls in
// flight settle until ctx ends, and commits their results. A call that is cut
// short is made again by the next node, with the same idempotency key.
func (n *Node) Close(ctx context.Context) error {
	n.closing.Do(func() {
		n.closed.Store(true)
		idle := n.api.Drain()
		n.stopIntake()
		err := n.engine.Stop(ctx)
		n.intake.Wait()
		n.brokers.Close()
		n.stopRecording()
		n.sql.Close()
		select {
		case <-idle:
		case <-time.After(answerTimeout):
		}
		n.closeErr = errors.Join(err, n.db.Close())
	})
	return n.closeErr
}
