package rabbitmq_test

import (
	"errors"
	"net/url"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/testenv"
)

func private(t *testing.T) (*rig, *testenv.PrivateRabbitMQ) {
	t.Helper()
	t.Parallel()
	n, err := testenv.StartRabbitMQ(t.Context())
	if errors.Is(err, exec.ErrNotFound) {
		testenv.Need(t, "rabbitmq-server", err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Close() })
	return newRig(t, n.URL(n.Addr)), n
}

func TestAUserWhoMayNotConfigureWaitsForTheExchange(t *testing.T) {
	r, n := private(t)
	for _, command := range [][]string{{"add_user", "app", "word"}, {"set_permissions", "app", "^$", ".*", ".*"}} {
		_, err := n.Control(command...)
		r.check(err)
	}
	declare := func() {
		r.check(r.channel().ExchangeDeclare(r.name, amqp.ExchangeTopic, true, false, false, false, nil))
	}
	declare()
	_, err := r.channel().QueueDeclare(r.name, true, false, false, false, nil)
	r.check(err)
	address := r.address()
	address.User = url.UserPassword("app", "word")
	r.redeclareOften()
	r.start(strings.Replace(usual, "$URL", address.String(), 1))

	r.check(r.channel().ExchangeDelete(r.name, false, false))
	r.failing("cannot declare the exchange")
	declare()
	r.ready()
	r.send("order.created", numbered(1, 1)...)
	r.expectRuns(1)
}

func TestRestartAndMemoryAlarm(t *testing.T) {
	r, n := private(t)
	setMemoryLimit := func(share string) {
		_, err := n.Control("set_vm_memory_high_watermark", share)
		r.check(err)
	}
	publish := func() error { return r.publish(t.Context(), "routing_key", "order.paid") }
	r.start(usual)
	r.check(publish())
	r.send("order.created", numbered(1, 100)...)

	r.check(n.Stop(syscall.SIGTERM))
	r.failing("")
	expectClass(t, publish(), "transient", "cannot connect")
	r.check(n.Start(t.Context()))
	r.expectRuns(101)
	r.check(publish())
	r.expectRuns(102)

	// A backlog builds up in a queue that the document does not name yet.
	_, err := r.channel().QueueDeclare(r.name+"-2", true, false, false, false, nil)
	r.check(err)
	r.check(r.channel().QueueBind(r.name+"-2", "parcel.*", r.name, false, nil))
	r.send("parcel.sent", numbered(101, 150)...)
	setMemoryLimit("0")

	expectClass(t, publish(), "unknown", "blocks publishers")
	expectClass(t, publish(), "transient", "blocks publishers")
	if r.status().Blocked == "" {
		t.Errorf("status: %+v", r.status())
	}
	r.save(usual + "  - {name: $NAME-2, prefetch: 5}\n")
	r.until("the backlog", func() bool { return r.status().Connected && r.queue(r.name+"-2").Messages == 0 })

	setMemoryLimit("0.4")
	r.until("the alarm to end", func() bool { return r.status().Blocked == "" })
	r.check(publish())
	r.expectRuns(154) // with the one whose outcome was unknown
}
