package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/testenv"
)

const orderRules = `
kind: broker
name: main
url: ${secrets.AMQP_URL}
exchange: %[1]s
payload: body.data
queues: [{name: %[1]s, bind: [order.*], prefetch: 20}]
---
kind: flow
name: large-order
key: payload.orderId
on: [{event: order.created, when: payload.amount > 5000}]
steps:
  - {id: freeze, do: http, with: {url: "%[2]s/${payload.orderId}/freeze"}}
  - {id: tell, do: http, with: {url: "%[2]s/${payload.orderId}/tell"}}
`

// python finds an interpreter that has pika. Debian's package serves only Debian's own.
func python(t *testing.T) (path string) {
	var err error
	for _, path = range []string{"/usr/bin/python3", "python3"} {
		if err = exec.Command(path, "-c", "import pika").Run(); err == nil {
			break
		}
	}
	testenv.Need(t, "python3-pika", err)
	return path
}

// throwawayQueue names an exchange and a queue, and deletes them after the test.
func throwawayQueue(t *testing.T, url string) (name string, depth func() (messages, consumers int)) {
	name = "baton-e2e-" + rand.Text()
	with := func(f func(*amqp.Channel)) {
		conn, err := amqp.Dial(url)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Close() }()
		channel, err := conn.Channel()
		if err != nil {
			t.Fatal(err)
		}
		f(channel)
	}
	t.Cleanup(func() {
		with(func(c *amqp.Channel) {
			_, _ = c.QueueDelete(name, false, false, false)
			_ = c.ExchangeDelete(name, false, false)
		})
	})
	return name, func() (messages, consumers int) {
		with(func(c *amqp.Channel) {
			q, _ := c.QueueDeclarePassive(name, true, false, false, false, nil)
			messages, consumers = q.Messages, q.Consumers
		})
		return messages, consumers
	}
}

func TestEveryMessageTwiceAndTwoKillsGiveOneRunEach(t *testing.T) {
	const orders = 600 // Every other one is large.
	broker, interpreter := testenv.RabbitMQ(t), python(t)
	testenv.Databases(t, func(t *testing.T, dsn string) {
		t.Parallel()
		var mu sync.Mutex
		keys := map[string]string{}
		calls := 0
		// These calls stay unanswered until the server has been killed.
		killNow := make(chan struct{}, 2)
		shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			mu.Lock()
			key := r.Header.Get("Idempotency-Key")
			if first, seen := keys[r.URL.Path]; key == "" || seen && first != key {
				t.Errorf("%s was called with the keys %q and %q", r.URL.Path, first, key)
			}
			keys[r.URL.Path] = key
			calls++
			fatal := calls == orders/4 || calls == orders*2/3
			mu.Unlock()
			if fatal {
				killNow <- struct{}{}
				<-r.Context().Done()
			}
		}))
		t.Cleanup(shop.Close)
		queue, depth := throwawayQueue(t, broker)
		s := serve(t, dsn, fmt.Sprintf(orderRules, queue, shop.URL), "BATON_SECRET_AMQP_URL="+broker)
		eventually(t, "the consumer", func() bool { _, consumers := depth(); return consumers == 1 })

		var lines strings.Builder
		for i := range orders {
			line := fmt.Sprintf("order.created {\"event_id\": \"e%d\", \"data\": {\"orderId\": %d, \"amount\": %d}}\n", i, i, 5000+i%2)
			lines.WriteString(line + line)
		}
		producer := exec.Command(interpreter, "testdata/publish.py", broker, queue)
		producer.Stdin, producer.Stderr = strings.NewReader(lines.String()), t.Output()
		if err := producer.Start(); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			eventually(t, "the moment to kill", func() bool { return len(killNow) > 0 })
			<-killNow
			_ = s.signal(syscall.SIGKILL)
			s.start()
		}
		if err := producer.Wait(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "all runs to succeed", func() bool {
			messages, _ := depth()
			return messages == 0 && len(s.runs("status=succeeded")) >= orders/2
		})

		byKey := map[string]int{}
		for _, r := range s.runs("") {
			if byKey[r.Key]++; r.Status != "succeeded" || byKey[r.Key] > 1 {
				t.Errorf("run %d for order %s is %s", byKey[r.Key], r.Key, r.Status)
			}
		}
		if err := s.signal(syscall.SIGTERM); err != nil {
			t.Errorf("a graceful stop: %v", err)
		}
		eventually(t, "the consumer to go", func() bool { _, consumers := depth(); return consumers == 0 })
		mu.Lock()
		defer mu.Unlock()
		if messages, _ := depth(); len(byKey) != orders/2 || len(keys) != orders || messages != 0 {
			t.Errorf("%d orders ran, %d paths were called and %d messages are left", len(byKey), len(keys), messages)
		}
	})
}
