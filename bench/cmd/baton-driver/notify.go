package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"baton.example/baton/bench/harness"
)

const noticeText = `
kind: channel
name: hook
type: webhook
url: SINK
---
kind: notification
name: order
on: [{event: order.created, when: payload.amount > 5000}]
to: {id: "${payload.id}", email: "${payload.email}", phone: "+86139${payload.id[-8:]}"}
quiet: {from: "%s", to: "%s", zone: UTC}
limit: {count: 5, per: 10m, over: drop}
title: Order ${payload.id}
body: ${payload.customer} has ordered ${payload.sku} for ${payload.amount} ${payload.currency}.
channels: [hook]
`

// noticeDefinitions uses every link of the chain. Its quiet hours begin well after the round.
func noticeDefinitions() string {
	from := time.Now().UTC().Add(6 * time.Hour)
	return fmt.Sprintf(noticeText, from.Format("15:04"), from.Add(8*time.Hour).Format("15:04"))
}

func blockedPhone(i int) string { return fmt.Sprintf("+86138%08d", i*7919%100_000_000) }

// block imports n phone numbers, in no order, into the blocklist. It sends
// several files, so that each is answered well within the client's patience.
func (s server) block(ctx context.Context, n int) error {
	const senders, fileLines = 2, 50_000
	_, err := harness.FanOut(ctx, senders, (n+fileLines-1)/fileLines, func(ctx context.Context, _, part int) error {
		var file []byte
		lines := min(fileLines, n-part*fileLines)
		for i := range lines {
			file = fmt.Appendln(file, blockedPhone(part*fileLines+i))
		}
		var reply struct{ Imported int }
		err := harness.Send(ctx, http.MethodPost, s.api+"/imports/blocklist", "text/csv", "", file, &reply)
		if err == nil && reply.Imported != lines {
			return fmt.Errorf("want %d addresses imported, got %d", lines, reply.Imported)
		}
		return err
	})
	return err
}

// notify sends each order's notification to a webhook, on a store that block has filled.
func notify(ctx context.Context, r *harness.Round) error {
	if *seed == "" {
		return errNoSeed
	}
	s, err := start(ctx, r, chosenSeed(), noticeDefinitions())
	if err != nil {
		return err
	}
	return flows{calls: harness.Calls{Count: 1, Unnumbered: true}, check: server.expectBlocked}.measure(ctx, r, s)
}

// expectBlocked checks that the blocklist is in force.
func (s server) expectBlocked(ctx context.Context) error {
	var reply accepted
	request := map[string]any{"to": map[string]string{"phone": blockedPhone(0)}, "data": harness.NewOrder("blocked")}
	if err := harness.Post(ctx, s.api+"/notifications/order", "", request, &reply); err != nil {
		return err
	}
	var got run
	for _, id := range reply.Runs {
		if err := harness.Get(ctx, s.api+"/runs/"+id+"?wait=30s", &got); err != nil {
			return err
		}
	}
	if got.Status != "suppressed" {
		return fmt.Errorf("want a blocked receiver's run to be suppressed, got %+v", got)
	}
	return nil
}
