package rabbitmq_test

import (
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"pgregory.net/rapid"

	"baton.example/baton/internal/topic"
)

func TestTopicAgreesWithTheServer(t *testing.T) {
	r := shared(t)
	channel := r.channel()
	r.check(channel.ExchangeDeclare(r.name, amqp.ExchangeTopic, false, false, false, false, nil))
	queue, err := channel.QueueDeclare("", false, true, true, false, nil)
	r.check(err)
	r.check(channel.Confirm(false))
	returns := channel.NotifyReturn(make(chan amqp.Return, 1))

	dotted := func(words ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(words), 0, 4), func(s []string) string { return strings.Join(s, ".") })
	}
	// Recent servers refuse a third #.
	patterns := dotted("a", "b", "*", "#", "", "a*", "单").Filter(func(p string) bool { return strings.Count(p, "#") <= 2 })
	keys := rapid.SliceOfN(dotted("a", "b", "", "a*", "单", "A"), 5, 10)
	rapid.Check(t, func(t *rapid.T) {
		pattern := patterns.Draw(t, "pattern")
		if err := channel.QueueBind(queue.Name, pattern, r.name, false, nil); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = channel.QueueUnbind(queue.Name, pattern, r.name, nil) }()
		for _, key := range keys.Draw(t, "keys") {
			confirmation, err := channel.PublishWithDeferredConfirm(r.name, key, true, false, amqp.Publishing{})
			if err != nil || !confirmation.Wait() {
				t.Fatal("not confirmed:", err)
			}
			routed := len(returns) == 0
			if !routed {
				<-returns
			}
			if topic.Match(pattern, key) != routed {
				t.Fatalf("pattern %q, key %q: the server says %v", pattern, key, routed)
			}
		}
	})
}
