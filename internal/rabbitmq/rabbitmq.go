// Package rabbitmq takes events from the brokers of the catalog, and publishes to them.
//
// Each broker gets two connections, because a server short of memory stops
// reading from those that publish, and consuming is what relieves it.
package rabbitmq

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Engine commits messages. A delivery is acknowledged only after Do returns without an error.
type Engine interface {
	Do(ctx context.Context, messages ...core.Message) ([]engine.Reply, error)
}

// Catalogs gives the definitions in force.
type Catalogs interface {
	Current() *program.Catalog
	// Changed returns a channel that is closed when Current is next replaced.
	Changed() <-chan struct{}
}

// Secrets fills in a broker's URL, and keeps it out of errors.
type Secrets interface {
	Render(template *expr.Template, vars map[string]any) (string, error)
	Scrub(value any, used []string) any
}

// Config is what Brokers needs. Publish works without Engine, and Logger may be nil.
type Config struct {
	Engine   Engine
	Catalogs Catalogs
	Secrets  Secrets
	Limits   core.Limits
	Logger   *slog.Logger
	// Redeclare is how often exchanges and bindings are declared again. Zero gives the default.
	Redeclare time.Duration
}

// Status is the health of one broker, as this node sees it. It holds no credentials.
type Status struct {
	Name string
	// Version is that of the document being followed.
	Version int64
	// Connected says that everything is declared and every queue is being consumed.
	Connected bool
	// Error says why not, unless the first attempt is still under way.
	Error string
	// Blocked is the server's reason for holding back publishers, if it is doing so.
	Blocked string
	// Received counts deliveries. Of those, WithoutID had no id, so that a
	// repeat cannot be recognised, and Rejected became dead letters.
	Received, WithoutID, Rejected int64
}

// Brokers is this node's side of every broker. It is safe for concurrent use.
type Brokers struct {
	config Config

	mu         sync.Mutex
	consumers  map[string]*consumer
	publishers map[string]*publisher // nil once closed
}

// New connects to nothing until Consume or Publish is called.
func New(config Config) *Brokers {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	return &Brokers{config: config, consumers: map[string]*consumer{}, publishers: map[string]*publisher{}}
}

// Consume follows the catalog's brokers until ctx ends. It returns once the
// deliveries in hand are committed and acknowledged, or given back.
func (b *Brokers) Consume(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		changed := b.config.Catalogs.Changed()
		b.follow(ctx, b.config.Catalogs.Current(), &running)
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// follow starts and stops whole brokers. Each follows changes to its own document.
func (b *Brokers) follow(ctx context.Context, catalog *program.Catalog, running *sync.WaitGroup) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, c := range b.consumers {
		if catalog.Brokers[name] == nil {
			c.stop()
			delete(b.consumers, name)
		}
	}
	for name, p := range b.publishers {
		if catalog.Brokers[name] == nil {
			running.Go(p.link.close)
			delete(b.publishers, name)
		}
	}
	for name, broker := range catalog.Brokers {
		if b.consumers[name] == nil {
			ctx, stop := context.WithCancel(ctx)
			c := newConsumer(&b.config, document{broker, catalog.Vars}, stop)
			b.consumers[name] = c
			running.Go(func() { c.run(ctx) })
		}
	}
}

// Status lists the brokers that Consume follows, by name.
func (b *Brokers) Status() []Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	all := make([]Status, 0, len(b.consumers))
	for _, name := range slices.Sorted(maps.Keys(b.consumers)) {
		status := b.consumers[name].status()
		if p := b.publishers[name]; p != nil {
			status.Blocked = p.link.blocked()
		}
		all = append(all, status)
	}
	return all
}

// Close ends publishing. Consuming ends with the context given to Consume.
func (b *Brokers) Close() {
	b.mu.Lock()
	publishers := b.publishers
	b.publishers = nil
	b.mu.Unlock()

	var closing sync.WaitGroup
	for _, p := range publishers {
		closing.Go(p.link.close)
	}
	closing.Wait()
}

// A document is a broker's definition with the vars that it reads.
type document struct {
	*program.Broker
	vars map[string]any
}

func (c *Config) url(doc document) (string, error) { return c.Secrets.Render(doc.URL, doc.vars) }

// explain returns the text of err, fit to be logged and shown.
func (c *Config) explain(doc document, err error) string {
	text, _ := c.Secrets.Scrub(err.Error(), doc.URL.Secrets()).(string)
	return text
}
