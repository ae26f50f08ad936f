package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"baton.example/baton/soak/check"
)

const (
	// stallLimit is how long unfinished work may stand still before it is judged. It is several leases.
	stallLimit = 45 * time.Second
	// countLag is how old the broker's count of messages may be: a quorum queue reports every five seconds.
	countLag = 6 * time.Second
)

// trial is some nodes on one database, and the record of what they were sent.
type trial struct {
	*soak
	nodes   []*node
	target  *target
	parcels int

	mu       sync.Mutex
	accepted []check.Event
}

// sender returns from deliver once the events are accepted.
type sender interface {
	deliver(context.Context, []event) error
}

func (s *soak) newTrial(events int) *trial {
	return &trial{soak: s, target: startTarget(), parcels: min(max(events/1000, 20), 1000)}
}

func (t *trial) api(first int) *balancer { return &balancer{t.nodes, first} }

func (t *trial) publisher() *publisher { return &publisher{url: t.broker.URL(t.broker.Addr)} }

func (t *trial) stream(number int, ordered bool) *stream {
	return &stream{name: "s" + strconv.Itoa(number), rng: rand.New(rand.NewPCG(t.seed, uint64(number))), keys: t.parcels, ordered: ordered}
}

// begin starts the nodes, saves the rules and creates the parcels.
func (t *trial) begin(ctx context.Context) error {
	for _, n := range t.nodes {
		if err := n.Start(ctx); err != nil {
			return err
		}
	}
	if err := t.api(0).save(ctx, rules(t.target.URL, 0, true)); err != nil {
		return err
	}
	p := t.publisher()
	defer p.close()
	if err := p.awaitConsumers(ctx); err != nil {
		return err
	}
	return t.send(ctx, t.api(0), t.stream(0, true).labels(), nil)
}

func (t *trial) close() (err error) {
	for _, n := range t.nodes {
		err = errors.Join(err, n.Stop(os.Kill))
		for _, link := range n.links {
			link.Close()
		}
	}
	t.target.Close()
	return err
}

func (t *trial) send(ctx context.Context, by sender, fresh, repeats []event) error {
	if err := by.deliver(ctx, slices.Concat(fresh, repeats)); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range fresh {
		t.accepted = append(t.accepted, e.effects)
	}
	return nil
}

// unacknowledged counts the messages in the queue, with those that a consumer holds.
func (t *trial) unacknowledged() (int, error) {
	output, err := t.broker.Control("list_queues", "--silent", "messages")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(output))
}

type runPage struct {
	Items []check.Run
	Next  string
}

// settle stops the cron flow, and waits until no work is left or it has stood still for too long.
func (t *trial) settle(ctx context.Context) error {
	api := t.api(0)
	if err := api.save(ctx, rules(t.target.URL, 0, false)); err != nil {
		return err
	}
	type progress struct{ messages, calls, unfinished int }
	var last progress
	for moved := time.Now(); time.Since(moved) < stallLimit; {
		messages, err := t.unacknowledged()
		if err != nil {
			return err
		}
		calls, _ := t.target.calls()
		now := progress{messages: messages, calls: len(calls)}
		for _, status := range []string{"running", "waiting"} {
			var page runPage
			if err := api.get(ctx, "/runs?status="+status, &page); err != nil {
				return err
			}
			now.unfinished += len(page.Items)
		}
		if now != last {
			last, moved = now, time.Now()
		} else if now.messages+now.unfinished == 0 && time.Since(moved) > countLag {
			return nil
		}
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	log.Printf("work has stood still for %s: %+v", stallLimit, last)
	return nil
}

// gather reads every run and every parcel's history through the API.
func (t *trial) gather(ctx context.Context) (e check.Evidence, err error) {
	api := t.api(0)
	for page, more := (runPage{}), true; more; more = page.Next != "" {
		path := "/runs?limit=1000&cursor=" + url.QueryEscape(page.Next)
		page = runPage{}
		if err := api.get(ctx, path, &page); err != nil {
			return e, err
		}
		for _, run := range page.Items {
			if run.Name == "tick" {
				e.Ticks = append(e.Ticks, run)
			} else {
				e.Runs = append(e.Runs, run)
			}
		}
	}
	for i := range t.parcels {
		entity := check.Entity{Key: parcelKey(i)}
		for cursor, more := "", true; more; more = cursor != "" {
			var page struct {
				check.Entity
				Next string
			}
			if err := api.get(ctx, "/machines/parcel/"+entity.Key+"?limit=1000&cursor="+url.QueryEscape(cursor), &page); err != nil {
				return e, err
			}
			entity.State, entity.History, cursor = page.State, append(entity.History, page.History...), page.Next
		}
		e.Entities = append(e.Entities, entity)
	}
	e.Accepted, e.Table, e.Machine = t.accepted, parcelTable, "parcel"
	e.Calls, _ = t.target.calls()
	return e, nil
}

// judge lets the nodes come to rest, and prints the checker's verdict.
func (t *trial) judge(ctx context.Context, title string) error {
	log.Print("waiting for the work to end")
	if err := t.settle(ctx); err != nil {
		return err
	}
	log.Print("reading the outcome")
	e, err := t.gather(ctx)
	if err != nil {
		return err
	}
	_, repeats := t.target.calls()
	fmt.Printf("%s: %d events accepted, %d runs, %d cron ticks, %d calls of which %d were repeats\n",
		title, len(e.Accepted), len(e.Runs), len(e.Ticks), len(e.Calls), repeats)
	if findings := check.Judge(e).Report(os.Stdout); findings > 0 {
		return fmt.Errorf("%s: %d findings", title, findings)
	}
	if len(e.Ticks) == 0 {
		return fmt.Errorf("%s: the cron flow never ran", title)
	}
	return nil
}
