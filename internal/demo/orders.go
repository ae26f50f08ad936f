package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Send delivers one event to the server.
type Send func(ctx context.Context, id, eventType string, data map[string]any) error

const soldOut = "teapot"

// story is what happens to one order, an event at each tick.
type story struct {
	data   map[string]any
	events []string
}

var (
	placed    = []string{"order.created", "order.paid"}
	delivered = slices.Concat(placed, []string{"order.picking", "order.shipped", "parcel.collected", "parcel.out_for_delivery", "parcel.signed"})

	stories = []story{
		{map[string]any{"lines": lines(soldOut)}, placed},                  // a failed run, then an overdue order
		{map[string]any{"amount": 8800, "userId": "new-7"}, placed},        // a ticket that nobody answers
		{map[string]any{"coupon": 80}, then(delivered, "order.complaint")}, // an approval
		{nil, delivered},
		{nil, placed[:1]}, // never paid
		{nil, then(placed, "order.refund_requested")},
		{map[string]any{"amount": 6200}, delivered}, // large, and cleared by the risk check
		{nil, delivered},
		{nil, []string{"order.created", "parcel.signed", "order.paid"}}, // a dead letter
		{map[string]any{"coupon": 10}, then(delivered, "order.complaint")},
	}
)

func then(events []string, more ...string) []string { return slices.Concat(events, more) }

func lines(skus ...string) (all []any) {
	for _, sku := range skus {
		all = append(all, map[string]any{"sku": sku, "count": 1})
	}
	return all
}

// Trickle begins an order at each tick and moves the earlier ones on, until ctx ends or a send fails.
func Trickle(ctx context.Context, ticks <-chan time.Time, send Send) error {
	batch := rand.Text()[:3] // Another start on the same database makes other orders.
	var open []story
	for n := 0; ; n++ {
		next := stories[n%len(stories)]
		data := map[string]any{
			"orderId": fmt.Sprint(batch, "-", 1001+n), "amount": 120 + n*37%900, "userId": fmt.Sprint("user-", n%50), "userLevel": 2,
			"lines": lines("cup", "saucer"), "waybill": fmt.Sprint("SF", 4000+n),
		}
		maps.Copy(data, next.data)
		open = append(open, story{data, next.events})
		for i, s := range open {
			if err := send(ctx, fmt.Sprint(s.data["orderId"], ".", s.events[0]), s.events[0], s.data); err != nil {
				return err
			}
			open[i].events = s.events[1:]
		}
		open = slices.DeleteFunc(open, func(s story) bool { return len(s.events) == 0 })
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
