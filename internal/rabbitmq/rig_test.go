package rabbitmq_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"math"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/rabbitmq"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/secret"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/store"
)

// A rig is a real engine on SQLite, with Brokers between it and a real server.
// In its documents, $NAME stands for a name that is this test's alone, and $URL for the server.
type rig struct {
	*rabbitmq.Brokers
	t        *testing.T
	config   rabbitmq.Config
	server   string
	name     string
	db       *store.DB
	registry *registry.Registry
	engine   *engine.Engine
	// do stands between Brokers and the engine. Replace it before consume.
	do   func(context.Context, ...core.Message) ([]engine.Reply, error)
	log  lockedBuffer
	conn *amqp.Connection
}

const (
	// usual is a broker with one queue, to which more fields of that queue can be appended.
	usual = `
kind: broker
name: main
url: $URL
exchange: $NAME
queues:
  - name: $NAME
    bind: ["order.*"]
`
	// record starts a run for each event from the broker.
	record = `
kind: flow
name: record
on: [{event: "order.#"}, {event: "parcel.#"}]
steps: [{id: note, set: {seen: true}}]
`
)

func newRig(t *testing.T, server string) *rig {
	t.Helper()
	r := &rig{t: t, server: server, name: "baton-test-" + strings.ToLower(rand.Text())}
	var err error
	r.db, err = store.Open(t.Context(), filepath.Join(t.TempDir(), "baton.db"))
	r.check(err)
	r.registry, err = registry.Open(t.Context(), r.db, registry.Options{})
	r.check(err)
	secrets, limits := secret.FromEnv(), core.DefaultLimits()
	logger := slog.New(slog.NewTextHandler(&r.log, nil))
	r.engine = engine.New(engine.Config{Store: r.db, Catalogs: r.registry, Secrets: secrets, Limits: limits, Logger: logger})
	r.check(r.engine.Start(context.Background()))
	r.do = r.engine.Do
	r.config = rabbitmq.Config{Engine: r, Catalogs: r.registry, Secrets: secrets, Limits: limits, Logger: logger}
	r.Brokers = rabbitmq.New(r.config)
	r.save(record)

	t.Cleanup(func() {
		r.Close()
		r.check(r.engine.Stop(context.Background()))
		r.check(r.db.Close())
		for _, name := range []string{r.name, r.name + "-2"} {
			r.deleteQueue(name)
			r.check(r.channel().ExchangeDelete(name, false, false))
		}
		r.check(r.conn.Close())
	})
	return r
}

func (r *rig) Do(ctx context.Context, messages ...core.Message) ([]engine.Reply, error) {
	return r.do(ctx, messages...)
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) save(text string) {
	r.t.Helper()
	text = strings.NewReplacer("$NAME", r.name, "$URL", r.server).Replace(text)
	_, err := r.registry.Save(r.t.Context(), registry.SaveRequest{Files: []spec.File{{Name: "test.yaml", Text: []byte(text)}}, By: "test", Admin: true})
	r.check(err)
}

// redeclareOften must come before consume.
func (r *rig) redeclareOften() {
	r.config.Redeclare = 20 * time.Millisecond
	r.Brokers = rabbitmq.New(r.config)
}

// consume runs Consume until the test ends or stop is called.
func (r *rig) consume() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Consume(ctx) })
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	return stop
}

// start saves a document, consumes, and waits until the broker is ready.
func (r *rig) start(text string) (stop func()) {
	r.t.Helper()
	r.save(text)
	stop = r.consume()
	r.ready()
	return stop
}

func (r *rig) until(what string, reached func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !reached(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s; status %+v; log:\n%s", what, r.Status(), r.log.String())
		}
	}
}

func (r *rig) status() rabbitmq.Status {
	if all := r.Status(); len(all) > 0 {
		return all[0]
	}
	return rabbitmq.Status{}
}

func (r *rig) ready() {
	r.t.Helper()
	r.until("the broker", func() bool {
		status := r.status()
		return status.Connected && status.Version == r.registry.Current().Brokers["main"].Version
	})
}

func (r *rig) failing(text string) {
	r.t.Helper()
	r.until("an error with "+text, func() bool {
		status := r.status()
		return !status.Connected && status.Error != "" && strings.Contains(status.Error, text)
	})
}

// expectRuns waits for n runs, and fails if there are more.
func (r *rig) expectRuns(n int) {
	r.t.Helper()
	var runs []*core.Run
	r.until(fmt.Sprint(n, " runs"), func() bool {
		var err error
		runs, err = r.db.Runs(r.t.Context(), store.RunFilter{}, math.MaxInt64, n+1)
		r.check(err)
		return len(runs) >= n
	})
	if len(runs) > n {
		r.t.Fatalf("there are more than %d runs", n)
	}
}

// channel opens a channel on the test's own connection, which no proxy stands in.
func (r *rig) channel() *amqp.Channel {
	r.t.Helper()
	var err error
	if r.conn == nil || r.conn.IsClosed() {
		r.conn, err = amqp.Dial(r.server)
		r.check(err)
	}
	channel, err := r.conn.Channel()
	r.check(err)
	return channel
}

func (r *rig) deleteQueue(name string) {
	_, err := r.channel().QueueDelete(name, false, false, false)
	r.check(err)
}

// send publishes to the test's exchange, and reports whether a queue took every message.
func (r *rig) send(key string, messages ...amqp.Publishing) (routed bool) {
	r.t.Helper()
	channel := r.channel()
	defer channel.Close()
	r.check(channel.Confirm(false))
	returns := channel.NotifyReturn(make(chan amqp.Return, len(messages)))
	var confirmations []*amqp.DeferredConfirmation
	for _, message := range messages {
		confirmation, err := channel.PublishWithDeferredConfirm(r.name, key, true, false, message)
		r.check(err)
		confirmations = append(confirmations, confirmation)
	}
	for _, confirmation := range confirmations {
		if !confirmation.Wait() {
			r.t.Fatal("the server did not confirm a message")
		}
	}
	return len(returns) == 0
}

// numbered returns messages with the ids from first to last.
func numbered(first, last int) (messages []amqp.Publishing) {
	for id := first; id <= last; id++ {
		messages = append(messages, amqp.Publishing{MessageId: fmt.Sprint(id), DeliveryMode: amqp.Persistent, Body: []byte("{}")})
	}
	return messages
}

func (r *rig) queue(name string) amqp.Queue {
	r.t.Helper()
	channel := r.channel()
	defer channel.Close()
	queue, err := channel.QueueDeclarePassive(name, true, false, false, false, nil)
	r.check(err)
	return queue
}

// address returns the server's URL, to be changed.
func (r *rig) address() *url.URL {
	address, err := url.Parse(r.server)
	r.check(err)
	if address.Port() == "" {
		address.Host += ":5672"
	}
	return address
}

// through is the usual document, with another way to the server.
func (r *rig) through(host string) string {
	address := r.address()
	address.Host = host
	return strings.Replace(usual, "$URL", address.String(), 1)
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}
