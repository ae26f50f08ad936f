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

func TestDeadLettersAreSettledInBulkAndInOrder(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(strings.Replace(askFlow, "payload.id", "payload.typo", 1))
		ok[any](c, "POST events", `[{"type": "ask", "data": {"id": 1, "n": 0}}, {"type": "ask", "data": {}}, {"type": "ask", "data": {"id": 1, "n": 2}}]`)
		letters := c.deadLetters()
		first, hopeless, last := letters[2].ID, letters[1].ID, letters[0].ID
		settle := func(verb string, ids ...string) (done, refused []string) {
			report := ok[api.Report](c, "POST dead-letters/"+verb, `{"ids": ["`+strings.Join(ids, `", "`)+`"]}`)
			for _, r := range report.Refused {
				refused = append(refused, r.ID)
			}
			return report.Done, refused
		}
		c.save(askFlow)
		done, refused := settle("replay", last, "?", hopeless, first, last)
		c.equal([][]string{done, refused}, [][]string{{last, first}, {"?", hopeless, last}})
		newestFirst := ok[api.List[api.Run]](c, "GET runs", "").Items
		c.equal(string(ok[api.RunDetail](c, "GET runs/"+newestFirst[1].ID, "").Payload), `{"id":1,"n":2}`)

		done, refused = settle("discard", first, hopeless)
		c.equal([]any{done, refused, c.deadLetters()}, []any{[]string{hopeless}, []string{first}, []api.DeadLetter{}})
		done, refused = settle("replay", first)
		c.equal([][]string{done, refused}, [][]string{{}, {first}})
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

		c.equal(len(ok[api.Report](c, "POST dead-letters/replay", `{"ids": ["`+letters[0].ID+`"]}`).Refused), 1)

		c.save(broker("body.data"))
		c.equal(c.await(ok[api.Accepted](c, "POST dead-letters/"+letters[0].ID+"/replay", "").Runs[0], "succeeded").Key, "7")
	})
}

func TestADeadLetterOutlastsAReplayToWhatIsOutOfForce(t *testing.T) {
	for _, d := range []struct{ kind, rest string }{
		{"flow", "on: a, steps: [{id: a, sleep: 1h}]"},
		{"notification", "on: a, to: {id: u}, body: hi, channels: [inbox]"},
		{"machine", "states: {a: {}}, transitions: [{from: start, event: a, to: a, steps: [{id: a, set: {a: 1}}]}]"},
	} {
		t.Run(d.kind, func(t *testing.T) {
			onBoth(t, func(c client) {
				save := func(fields string) { c.save(fmt.Sprintf("{kind: %s, name: x, %s, %s}", d.kind, fields, d.rest)) }
				save("key: payload.typo")
				ok[any](c, "POST events", `{"type": "a", "data": {"id": 12345678901234567890}}`)
				replay := "POST dead-letters/" + c.deadLetters()[0].ID + "/replay"
				if d.kind != "machine" {
					save("key: payload.id, enabled: false")
					c.refused(409, d.kind+" x is not enabled", replay, "")
				}
				ok[any](c, "DELETE definitions/"+d.kind+"/x", "")
				c.refused(409, "there is no "+d.kind+" x any more", replay, "")

				save("key: payload.id")
				c.equal(ok[api.RunDetail](c, "GET runs/"+ok[api.Accepted](c, replay, "").Runs[0], "").Key, "12345678901234567890")
			})
		})
	}
}

func TestADeadLetterOutlastsAReplayToTheWaitOfADeletedFlow(t *testing.T) {
	onBoth(t, func(c client) {
		const flow = "{kind: flow, name: x, on: a, key: payload.id, steps: [{id: w, wait: {event: b, key: payload.%s}, timeout: 1h}]}"
		c.save(fmt.Sprintf(flow, "typo"))
		ok[any](c, "POST events", `{"type": "b", "data": {"id": 1}}`)
		replay := "POST dead-letters/" + c.deadLetters()[0].ID + "/replay"
		ok[any](c, "DELETE definitions/flow/x", "")
		c.refused(409, "there is no flow x any more", replay, "")

		c.save(fmt.Sprintf(flow, "id"))
		ok[any](c, replay, "")
		c.await(ok[api.Accepted](c, "POST events", `{"type": "a", "data": {"id": 1}}`).Runs[0], "succeeded")
	})
}

func TestADeadLetterThatTheMendedRuleDoesNotWantIsSettled(t *testing.T) {
	onBoth(t, func(c client) {
		const flow = "{kind: flow, name: x, on: [{event: a, when: %s > 5}], steps: [{id: a, sleep: 1h}]}"
		c.save(fmt.Sprintf(flow, "payload.typo"))
		ok[any](c, "POST events", `{"type": "a", "data": {"n": 1}}`)
		c.save(fmt.Sprintf(flow, "payload.n"))
		accepted := ok[api.Accepted](c, "POST dead-letters/"+c.deadLetters()[0].ID+"/replay", "")
		c.equal([]int{len(accepted.Runs), len(c.deadLetters())}, []int{0, 0})
	})
}
