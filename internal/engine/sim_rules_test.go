package engine

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"baton.example/baton/internal/coretest"
	"baton.example/baton/internal/program"
)

// seedsPerRules neighbouring seeds share their rules, which take as long to compile as a seed does to run.
const seedsPerRules = 8

const (
	simSecretVariable, simSecret = "BATON_SECRET_SMS", "open-sesame-4711"
	// awkward is JSON that is easy to damage.
	awkward = `{"id":12345678901234567890,"text":"a\u0000b"}`

	// echoFlow calls a target that is never dead, and that repeats the secret which it is sent.
	echoFlow = `{kind: target, name: steady, host: steady.test, rate: 20/s}
---
{kind: flow, name: echo, on: [{event: echo}], steps: [{id: echo, do: http, with:
  {url: "http://steady.test/", headers: {authorization: "${secrets.SMS}"}, body: "${payload}"}}]}`
	// knockFlow makes enough calls to open a breaker.
	knockFlow = `{kind: flow, name: knock, on: [{event: knock}], steps: [{id: all, each: "1..8", concurrency: 8, steps:
  [{id: knock, do: http, retry: {attempts: 4, backoff: 10ms}, with: {url: "http://shop.test"}}]}]}`
	cronFlow = `{kind: flow, name: clock, on: [{cron: "* * * * *"}], steps: [{id: nap, sleep: 1s}]}`
	shopURL  = "http://shop.test/"
)

// revision is one save of the rules. Its number is in the URL of each generated call.
type revision struct {
	text    string
	table   coretest.Table
	catalog *program.Catalog
}

// drawRules draws two unrelated revisions, and a third that is the second without what would go on for ever.
func drawRules(seed uint64) (rules []revision) {
	random, last := rand.New(rand.NewPCG(seed/seedsPerRules, 1)), &program.Catalog{}
	choose := func(_ string, n int) int { return random.IntN(n) }
	add := func(table coretest.Table, texts ...string) {
		text := strings.ReplaceAll(strings.Join(texts, "\n---\n"), shopURL, fmt.Sprint(shopURL, last.Revision+1))
		text = strings.ReplaceAll(text, "secrets.CHAT", "secrets.SMS")
		var err error
		if last, err = coretest.Revise(last, text, echoFlow, knockFlow); err != nil {
			panic(err)
		}
		rules = append(rules, revision{text, table, last})
	}
	for round := range 2 {
		flows, table := coretest.Flows(choose), coretest.Machine(choose)
		notification, _ := coretest.Notification(choose)
		limit := []string{"concurrency: 1", "concurrency: 2", "concurrency: 64", "rate: 5/s"}[random.IntN(4)]
		target := "{kind: target, name: shop, host: shop.test, " + limit + "}"
		if add(table, flows, notification, target, table.Text, cronFlow); round == 1 {
			add(table, flows, notification, target, table.Restful())
		}
	}
	return rules
}
