package api_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

func (c client) deadLetters() []api.DeadLetter {
	return ok[api.List[api.DeadLetter]](c, "GET dead-letters", "").Items
}

func TestDeadLetterOfAnEvent(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(strings.Replace(echoFlow, "payload.id", "payload.typo", 1))
		ok[any](c, "POST events", `[{"id": "e1", "type": "echo", "data": {"id":1}}, {"type": "echo", "data": {}}]`)
		letters := c.deadLetters()
		hopeless, letter := letters[0], ok[api.DeadLetterDetail](c, "GET dead-letters/"+letters[1].ID, "")
		c.equal([]any{letter.EventID, string(letter.Payload), letter.Consumers}, []any{"e1", `{"id":1}`, []api.Consumer{{Kind: "flow", Name: "echo"}}})
		c.refused(409, "typo", "POST dead-letters/"+letter.ID+"/replay", "")

		c.save(echoFlow)
		c.await(ok[api.Accepted](c, "POST dead-letters/"+letter.ID+"/replay", "").Runs[0], "succeeded")
		c.refused(404, "no dead letter", "POST dead-letters/"+letter.ID+"/replay", "")
		ok[any](c, "DELETE dead-letters/"+hopeless.ID, "")
		c.equal(c.deadLetters(), []api.DeadLetter{})
	})
}

func TestDeadLetterOfARawMessage(t *testing.T) {
	url := testenv.RabbitMQ(t)
	t.Setenv("BATON_SECRET_AMQP", url)
	conn, err := amqp.Dial(url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		name := "baton.test." + rand.Text()
		channel, err := conn.Channel()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_, _ = channel.QueueDelete(name, false, false, false)
			_ = channel.ExchangeDelete(name, false, false)
		})
		c := open(t, baton.Options{DB: dsn})
		broker := func(payload string) string {
			return fmt.Sprintf(`{kind: broker, name: main, url: "${secrets.AMQP}", exchange: %s, payload: %s, queues: [{name: %[1]s, bind: [echo]}]}`, name, payload)
		}
		c.save(echoFlow + "---\n" + broker("body.typo"))
		c.eventually("the broker is connected", func() bool {
			brokers := ok[api.Status](c, "GET status", "").Brokers
			return len(brokers) == 1 && brokers[0].Connected
		})
		for _, body := range []string{"\xff\x00{", `{"data": {"id": 7}}`} {
			c.equal(channel.Publish(name, "echo", false, false, amqp.Publishing{Body: []byte(body)}), nil)
		}
		c.eventually("both are dead letters", func() bool { return len(c.deadLetters()) == 2 })
		letters := c.deadLetters()
		c.equal(string(ok[api.DeadLetterDetail](c, "GET dead-letters/"+letters[1].ID, "").Raw.Body), "\xff\x00{")
		c.refused(409, "typo", "POST dead-letters/"+letters[0].ID+"/replay", "")

		c.save(broker("body.data"))
		c.equal(c.await(ok[api.Accepted](c, "POST dead-letters/"+letters[0].ID+"/replay", "").Runs[0], "succeeded").Key, "7")
	})
}
