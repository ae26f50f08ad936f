package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/bench/harness"
)

// backtest stores N of W3's events, and times their replay through a draft in which one rule no longer holds.
func backtest(ctx context.Context, r *harness.Round) error {
	const senders = 4
	s, err := start(ctx, r, "", rules(0, harness.Topics))
	if err != nil {
		return err
	}
	_, err = harness.FanOut(ctx, senders, (r.N+pageSize-1)/pageSize, func(ctx context.Context, _, page int) error {
		events := eventsOf("", harness.Orders("order", page*pageSize, min((page+1)*pageSize, r.N)))
		for i := range events {
			events[i].Type = harness.Topic((page*pageSize + i) % harness.Topics)
		}
		return s.send(ctx, events)
	})
	if err != nil {
		return err
	}
	draft := strings.Replace(rules(0, harness.Topics), strconv.Itoa(leastAmount), "9000", 1)
	var last struct{ Report struct{ Events, Changed int } }
	stop, began := r.StartMeter(), time.Now()
	if err := harness.Send(ctx, http.MethodPost, s.api+"/backtests?since=1d&progress=false", "application/yaml", "", []byte(draft), &last); err != nil {
		return err
	}
	stop(r.N, time.Since(began))
	if want := (r.N + harness.Topics - 1) / harness.Topics; last.Report.Events != r.N || last.Report.Changed != want {
		return fmt.Errorf("want %d events read and %d runs changed, got %+v", r.N, want, last.Report)
	}
	return nil
}
