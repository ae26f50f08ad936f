package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"baton.example/baton/soak/check"
)

//go:embed rules.yaml
var rulesText string

const outbox = `set: {moves: "${data.moves + 1}"}, steps: [{id: track, do: http, retry: {attempts: 20, max_backoff: 2s},
      with: {url: "%s/parcel/${event.id}", body: {line: "${entity.key}", place: "${data.moves}", at: "${now}"}}}]`

// rules returns an edition of the definitions. Each edition is a new version of every flow.
func rules(target string, edition int, ticking bool) string {
	return strings.NewReplacer("TARGET", target, "EDITION", strconv.Itoa(edition),
		"TICKING", strconv.FormatBool(ticking), "OUTBOX", fmt.Sprintf(outbox, target)).Replace(rulesText)
}

// parcelTable is the checker's own statement of what the machine may do.
var parcelTable = map[check.Edge]string{
	{From: "", Event: "label"}:      "depot",
	{From: "depot", Event: "carry"}: "van",
	{From: "van", Event: "carry"}:   "door",
	{From: "door", Event: "carry"}:  "depot",
	{From: "van", Event: "recall"}:  "depot",
}

type event struct {
	ID   string  `json:"id"`
	Type string  `json:"type"`
	Data payload `json:"data"`

	effects check.Event
}

type payload struct {
	ID    string `json:"id"`
	Key   string `json:"key"`
	Place int    `json:"place"`
}

// stream makes one sender's events, which depend on the seed alone.
type stream struct {
	name string
	rng  *rand.Rand
	// keys is the number of parcels, which all streams share, and ten times that of its own queues.
	keys int
	// ordered is true if its events arrive in order, as they do not through a broker with several consumers.
	ordered bool
	made    int
	last    []event
}

func parcelKey(i int) string { return "parcel-" + strconv.Itoa(i) }

// labels returns the events that create the parcels.
func (s *stream) labels() (events []event) {
	for i := range s.keys {
		e := s.event("label", parcelKey(i))
		e.effects.Entity = e.Data.Key
		events = append(events, e)
	}
	return events
}

// event makes the next event. Without a key, its id serves as one.
func (s *stream) event(kind, key string) event {
	s.made++
	id := s.name + "-" + strconv.Itoa(s.made)
	if key == "" {
		key = id
	}
	return event{id, kind, payload{id, key, s.made}, check.Event{ID: id}}
}

// starter makes an event that starts the flow of the same name, which then calls a path, if one is given.
func (s *stream) starter(flow, key, path string) event {
	e := s.event(flow, key)
	e.effects.Flow, e.effects.Key = flow, e.Data.Key
	if path != "" {
		e.effects.Call = path + e.ID
	}
	return e
}

// batch returns n new events, and one in twenty more that repeat some of these or of the last batch.
func (s *stream) batch(n int) (fresh, repeats []event) {
	for len(fresh) < n {
		switch roll := s.rng.IntN(100); {
		case roll < 2 && len(fresh)+1 < n:
			order := s.starter("order", "", "/reserve/")
			payment := s.event("payment", order.ID)
			payment.effects.Call = "/ship/" + payment.ID
			if roll == 0 {
				order, payment = payment, order
			}
			fresh = append(fresh, order, payment)
		case roll < 4 && s.ordered:
			fresh = append(fresh, s.starter("job", fmt.Sprint(s.name, "-queue-", s.rng.IntN(s.keys/10)), "/job/"))
		case roll == 4:
			fresh = append(fresh, s.starter("notice", "", "/notice"))
		case roll == 5:
			e := s.event([]string{"carry", "carry", "carry", "recall"}[s.rng.IntN(4)], parcelKey(s.rng.IntN(s.keys)))
			e.effects.Entity, e.effects.Call = e.Data.Key, "/parcel/"+e.ID
			fresh = append(fresh, e)
		default:
			fresh = append(fresh, s.starter("note", "", ""))
		}
	}
	pool := append(s.last, fresh...)
	for range n / 20 {
		repeats = append(repeats, pool[s.rng.IntN(len(pool))])
	}
	s.last = fresh
	return fresh, repeats
}
