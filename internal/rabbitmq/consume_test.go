package rabbitmq_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/rabbitmq"
	"baton.example/baton/internal/testenv"
)

func shared(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return newRig(t, testenv.RabbitMQ(t))
}

func TestUnreadableMessagesBecomeDeadLetters(t *testing.T) {
	r := shared(t)
	r.start(usual)
	r.send("order.created", amqp.Publishing{}, amqp.Publishing{MessageId: "\xff\x01", Body: []byte("{"), Headers: amqp.Table{
		"all": []any{int8(-1), 1.5, amqp.Decimal{Scale: 2, Value: 1999}, time.Unix(1, 0), []byte("b"), amqp.Table{"t": nil}},
	}}, numbered(1, 1)[0])
	r.expectRuns(1)

	letters := r.expectLetters(2)
	if len(letters[1].Raw.Body) != 0 || string(letters[0].Raw.Body) != "{" || r.status().Rejected != 2 {
		t.Fatalf("letters: %+v; status: %+v", letters, r.status())
	}
	raw := *letters[0].Raw
	if want := `"all":[-1,1.5,1999e-2,"1970-01-01T00:00:01Z","b",{"t":null}]`; !strings.Contains(string(raw.Envelope), want) {
		t.Errorf("the envelope is %s", raw.Envelope)
	}
	raw.Body = []byte("{}")
	if event, err := intake.Message(r.registry.Current().Brokers["main"], nil, raw, core.DefaultLimits()); event.ID != "ff01" || event.Type != "order.created" {
		t.Errorf("read again, it is %+v, %v", event, err)
	}
}

func (r *rig) expectLetters(n int) []*core.DeadLetter {
	r.t.Helper()
	letters, err := r.db.DeadLetters(r.t.Context(), math.MaxInt64, 100)
	if r.check(err); len(letters) != n {
		r.t.Fatalf("there are %d dead letters, want %d", len(letters), n)
	}
	return letters
}

func TestAnUnknownCommitRepeatsNoDeadLetter(t *testing.T) {
	r := shared(t)
	var stored atomic.Int32
	r.do = func(ctx context.Context, messages ...core.Message) ([]engine.Reply, error) {
		defer stored.Add(int32(len(messages)))
		_, _ = r.engine.Do(ctx, messages...) // as a try whose outcome nobody learns
		return r.engine.Do(ctx, messages...)
	}
	r.start(usual)
	bare := amqp.Publishing{Body: []byte("{")}
	r.send("order.created", bare, bare, amqp.Publishing{MessageId: "1", Body: []byte("{")}, amqp.Publishing{MessageId: "1", Body: []byte("[")})
	r.until("four messages", func() bool { return stored.Load() == 4 })
	r.expectLetters(4)
}

func TestARedeliveredMessageIsOneDeadLetter(t *testing.T) {
	r := shared(t)
	var tries atomic.Int32
	var answers atomic.Bool
	r.do = func(ctx context.Context, messages ...core.Message) ([]engine.Reply, error) {
		defer tries.Add(1)
		if replies, err := r.engine.Do(ctx, messages...); answers.Load() {
			return replies, err
		}
		return nil, engine.ErrUnavailable
	}
	tried := func(act func()) {
		before := tries.Load()
		act()
		r.until("another try", func() bool { return tries.Load() > before })
	}
	send := func() { r.send("order.created", amqp.Publishing{MessageId: "1", Body: []byte("{")}) }
	stop := r.start(usual)
	tried(send)
	stop()
	answers.Store(true)
	r.Brokers = rabbitmq.New(r.config)
	tried(func() { r.consume() })

	// Once the letter has been dealt with, nothing remembers the message.
	_, err := r.engine.Do(t.Context(), core.Discard{Letter: r.expectLetters(1)[0].ID})
	r.check(err)
	r.expectLetters(0)
	tried(send)
	r.expectLetters(1)
}

func TestPlainMessagesAreTaken(t *testing.T) {
	r := shared(t)
	r.start(usual)
	bare := amqp.Publishing{Body: []byte(`{"n":1}`)}
	asText := amqp.Publishing{ContentType: "text/plain", Body: []byte(`{"event_id":7}`)}
	r.send("order.created", asText, asText, bare, bare)
	r.until("four deliveries", func() bool { return r.status().WithoutID == 2 && r.status().Received == 4 })
	r.expectRuns(3)
}

func TestDeliveriesAreAcknowledgedAtTheirCommit(t *testing.T) {
	for name, step := range map[string]string{"instant runs": "set: {seen: true}", "runs that outlast any ack timeout": "sleep: 7d"} {
		t.Run(name, func(t *testing.T) {
			r := shared(t)
			r.save(strings.Replace(record, "set: {seen: true}", step, 1))
			stop := r.start(usual + "    prefetch: 2\n    type: classic\n")
			r.send("order.created", numbered(1, 100)...)
			r.expectRuns(100)
			stop()
			if left, received := r.queue(r.name).Messages, r.status().Received; left != 0 || received != 100 {
				t.Errorf("%d messages are left after %d deliveries", left, received)
			}
		})
	}
}

func TestDeliveriesAreHeldWhileTheEngineRefuses(t *testing.T) {
	r := shared(t)
	var tries atomic.Int32
	r.do = func(ctx context.Context, messages ...core.Message) ([]engine.Reply, error) {
		switch tries.Add(1) {
		case 1:
			return nil, engine.ErrBusy
		case 2: // the commit succeeds, but nobody learns so
			_, _ = r.engine.Do(ctx, messages...)
			return nil, engine.ErrUnavailable
		}
		return r.engine.Do(ctx, messages...)
	}
	stop := r.start(usual)
	r.send("order.created", amqp.Publishing{Body: []byte("{}")})
	r.until("a third try", func() bool { return tries.Load() == 3 })
	stop()
	r.expectRuns(1)
	if status := r.status(); status.Received != 1 || status.WithoutID != 1 {
		t.Errorf("status: %+v", status)
	}
}

func TestAStuckQueueDelaysNoOtherAndLosesNothing(t *testing.T) {
	r := shared(t)
	r.do = func(ctx context.Context, messages ...core.Message) ([]engine.Reply, error) {
		if messages[0].(core.Publish).Event.Type == "order.created" {
			return nil, engine.ErrUnavailable
		}
		return r.engine.Do(ctx, messages...)
	}
	stop := r.start(usual + "  - {name: $NAME-2, bind: [parcel.*]}\n")
	r.send("order.created", numbered(1, 3)...)
	r.send("parcel.sent", numbered(4, 5)...)
	r.expectRuns(2)
	r.until("five deliveries", func() bool { return r.status().Received == 5 })
	stop()
	r.until("the held messages to return", func() bool { return r.queue(r.name).Messages == 3 })
}

func TestWhatIsWaitingSharesACommit(t *testing.T) {
	r := shared(t)
	var mu sync.Mutex
	var sizes []int
	release := make(chan struct{})
	r.do = func(ctx context.Context, messages ...core.Message) ([]engine.Reply, error) {
		<-release
		mu.Lock()
		defer mu.Unlock()
		sizes = append(sizes, len(messages))
		return r.engine.Do(ctx, messages...)
	}
	stop := r.start(usual)
	r.send("order.created", numbered(1, 100)...)
	r.until("the deliveries", func() bool { return r.status().Received == 100 })
	close(release)
	r.expectRuns(100)
	stop()
	if len(sizes) > 3 {
		t.Errorf("the batches were %v", sizes)
	}
}

func TestARefusedEventBecomesADeadLetter(t *testing.T) {
	r := shared(t)
	r.do = func(ctx context.Context, messages ...core.Message) ([]engine.Reply, error) {
		if _, isEvent := messages[0].(core.Publish); isEvent {
			return []engine.Reply{{Err: &core.Refusal{Kind: core.Invalid, Message: "no"}}}, nil
		}
		return r.engine.Do(ctx, messages...)
	}
	r.start(usual)
	r.send("order.created", numbered(1, 1)...)
	r.until("the dead letter", func() bool {
		letters, err := r.db.DeadLetters(t.Context(), math.MaxInt64, 10)
		r.check(err)
		return slices.ContainsFunc(letters, func(l *core.DeadLetter) bool { return l.Reason == "no" && string(l.Raw.Body) == "{}" })
	})
}

func TestWhatExistsIsUsedAsItIs(t *testing.T) {
	r := shared(t)
	r.check(r.channel().ExchangeDeclare(r.name, amqp.ExchangeFanout, false, false, false, false, nil))
	_, err := r.channel().QueueDeclare(r.name, true, false, false, false, amqp.Table{"x-max-length": 5})
	r.check(err)
	r.start(usual)
	r.send("parcel.sent", numbered(1, 1)...)
	r.expectRuns(1)
}

func TestADeletedQueueIsDeclaredAgainAsQuorum(t *testing.T) {
	r := shared(t)
	r.start(usual)
	r.deleteQueue(r.name)
	r.until("a second subscription", func() bool { return strings.Count(r.log.String(), `"broker ready" broker=main queue=`) == 2 })
	r.send("order.created", numbered(1, 1)...)
	r.expectRuns(1)
	_, err := r.channel().QueueDeclare(r.name, true, false, false, false, amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": int32(math.MaxInt32)})
	r.check(err)
}

func TestARecreatedExchangeIsBoundAgain(t *testing.T) {
	r := shared(t)
	r.redeclareOften()
	r.start(usual)
	r.check(r.channel().ExchangeDelete(r.name, false, false))
	r.check(r.channel().ExchangeDeclare(r.name, amqp.ExchangeTopic, true, false, false, false, nil))
	r.until("the binding", func() bool { return r.send("order.created", numbered(1, 1)...) })
	r.expectRuns(1)
	if n := strings.Count(r.log.String(), "queue="+r.name+"\n"); n != 1 {
		t.Errorf("the queue was subscribed to %d times:\n%s", n, r.log.String())
	}
}

func TestAMessageIsReadInItsContentEncoding(t *testing.T) {
	r := shared(t)
	r.start(usual)
	r.send("order.created", amqp.Publishing{ContentEncoding: "GBK", Body: []byte("{\"event_id\":\"\xd6\xa3\xce\xb0\"}")})
	r.expectRuns(1)
	stored, err := r.db.Load(t.Context(), []core.Key{core.EventKey("broker:main", "郑伟")})
	if r.check(err); len(stored) != 1 || stored[0].Version == 0 {
		t.Error("no event has the id 郑伟")
	}
}

func TestOutages(t *testing.T) {
	r := shared(t)
	proxy := testenv.Proxy(t, r.address().Host)
	proxy.Down()
	r.save(r.through(proxy.Addr()))
	r.consume()
	r.failing("cannot connect")
	proxy.Up()
	r.ready()

	r.send("order.created", numbered(1, 200)...)
	proxy.Cut()
	r.send("order.created", numbered(201, 300)...)
	r.expectRuns(300)

	proxy.Down()
	r.failing("")
	r.send("order.created", numbered(301, 310)...)
	proxy.Up()
	r.expectRuns(310)
}

func TestFollowsTheCatalog(t *testing.T) {
	r := shared(t)
	const second = "  - {name: $NAME-2, bind: [parcel.*]}\n"
	r.consume()
	r.save(usual + second)
	r.ready()

	r.save(usual + strings.Replace(second, "*", "lost", 1) + "id: vars.prefix + body.n\n---\nkind: vars\nname: v\nvalues: {prefix: a}")
	r.ready()
	message := amqp.Publishing{Body: []byte(`{"n":"1"}`)}
	if r.send("parcel.sent", message) || !r.send("parcel.lost", message, message) {
		t.Error("the bindings did not follow the document")
	}
	r.expectRuns(1)

	r.save("kind: vars\nname: v\nvalues: {prefix: b}")
	r.until("the new prefix to make a new id", func() bool {
		r.send("order.created", message)
		stored, err := r.db.Load(t.Context(), []core.Key{core.EventKey("broker:main", "b1")})
		r.check(err)
		return len(stored) == 1 && stored[0].Version != 0
	})
	r.expectRuns(2)
	if n := strings.Count(r.log.String(), "queue="+r.name+"\n"); n != 1 {
		t.Errorf("the unchanged queue was subscribed to %d times:\n%s", n, r.log.String())
	}

	r.check(r.registry.Delete(t.Context(), "broker", "main", "test", false))
	r.until("the consumer to leave", func() bool { return len(r.Status()) == 0 && r.queue(r.name).Consumers == 0 })
}

func TestCredentialsStayHidden(t *testing.T) {
	server := testenv.RabbitMQ(t)
	for address, want := range map[string]string{
		"amqp://app:hush-hush@HOST/":   "cannot connect",
		"amqp://app:hush%-hush@HOST/":  "percent-encoded",
		"amqp://app:x@hush/hush@HOST/": "percent-encoded",
		"app:hush-hush@HOST":           "url must look like",
		"":                             "BATON_SECRET_AMQP",
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, server)
			proxy := testenv.Proxy(t, r.address().Host)
			proxy.Down()
			t.Setenv("BATON_SECRET_AMQP", strings.Replace(address, "HOST", proxy.Addr(), 1))
			r.save(strings.Replace(usual, "$URL", "${secrets.AMQP}", 1))
			r.consume()
			r.failing(want)
			err := r.publish(t.Context(), "routing_key", "order.created")
			if err == nil || strings.Contains(r.status().Error+r.log.String()+err.Error(), "hush") {
				t.Errorf("status %+v; error %v; log:\n%s", r.status(), err, r.log.String())
			}
		})
	}
}
