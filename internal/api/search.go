package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/store"
)

const (
	// storyRecords bounds the records that one search reads.
	storyRecords = 300
	// storyEach bounds the runs of one key, the events of one id and the moves of one entity.
	storyEach = 50
)

// Story is what a search found, and all that caused it or followed from it.
type Story struct {
	Entities []MachineEntity `json:"entities"`
	Timeline []Happening     `json:"timeline" doc:"Oldest first."`
	More     bool            `json:"more" doc:"The story was cut short. What is nearest to the query is there."`
}

// Happening is one thing in a story. It has the field that its kind names.
type Happening struct {
	At         time.Time   `json:"at"`
	Kind       string      `json:"kind" enum:"event,move,run,dead_letter"`
	Cause      string      `json:"cause,omitempty" doc:"The run that raised the event."`
	Event      *Event      `json:"event,omitempty" doc:"Without its data. Beside a run, the event that started it."`
	Move       *EntityMove `json:"move,omitempty"`
	Run        *Run        `json:"run,omitempty"`
	DeadLetter *DeadLetter `json:"dead_letter,omitempty"`
	// order is an id that places it among the others of its millisecond.
	order core.ID
}

// EntityMove is a move with the entity that made it.
type EntityMove struct {
	Machine string `json:"machine"`
	Key     string `json:"key"`
	Move
}

type searchInput struct {
	Query string `query:"q" required:"true" minLength:"1" maxLength:"1024" doc:"A business key, an event id, or the id of a run or a dead letter."`
}

// inquiry walks the records that name each other, breadth first.
type inquiry struct {
	*Server
	story Story
	seen  map[core.Key]bool
	next  []core.Key
	// What has been found, kept until all the events are known.
	events   map[core.Key]*core.Event
	runs     []*core.Run
	entities map[core.ID]bool
}

func (s *Server) search(ctx context.Context, in *searchInput) (Story, error) {
	q := &inquiry{
		Server: s, story: Story{Entities: []MachineEntity{}, Timeline: []Happening{}},
		seen: map[core.Key]bool{}, events: map[core.Key]*core.Event{}, entities: map[core.ID]bool{},
	}
	// What is pasted often brings a space along.
	for _, text := range slices.Compact([]string{in.Query, strings.TrimSpace(in.Query)}) {
		if err := q.begin(ctx, text); err != nil {
			return Story{}, err
		}
	}
	for len(q.next) > 0 {
		keys := q.next[:min(len(q.next), 16)] // Each may hold a megabyte.
		q.next = q.next[len(keys):]
		stored, err := s.Store.Load(ctx, keys)
		for i := 0; err == nil && i < len(keys); i++ {
			err = q.visit(ctx, stored[i].Record)
		}
		if err != nil {
			return Story{}, err
		}
	}
	return q.tell(), nil
}

func (q *inquiry) begin(ctx context.Context, text string) error {
	if id, err := core.ParseID(text); err == nil {
		q.follow(core.RunKey(id), core.DeadLetterKey(id))
	}
	events, err := q.Store.EventsByID(ctx, text, storyEach+1)
	if err != nil {
		return err
	}
	for _, event := range q.firstOf(events) {
		q.follow(event.Key())
	}
	for _, machine := range slices.Sorted(maps.Keys(q.Registry.Current().Machines)) {
		// Most machines have no such entity, so these do not count toward the limit.
		e, err := q.load[*core.Entity](ctx, core.EntityKey(machine, text))
		if err == nil {
			err = q.entity(ctx, e)
		}
		if err != nil {
			return err
		}
	}
	return q.followRuns(ctx, text)
}

func (q *inquiry) followRuns(ctx context.Context, key string) error {
	if key == "" {
		return nil
	}
	runs, err := q.Store.Runs(ctx, store.RunFilter{Key: key}, 0, storyEach+1)
	for _, run := range q.firstOf(runs) {
		q.follow(core.RunKey(run.ID))
	}
	return err
}

func (q *inquiry) firstOf[T any](items []T) []T {
	q.story.More = q.story.More || len(items) > storyEach
	return items[:min(len(items), storyEach)]
}

func (q *inquiry) follow(keys ...core.Key) {
	for _, key := range keys {
		switch {
		case q.seen[key]:
		case len(q.seen) >= storyRecords:
			q.story.More = true
		default:
			q.seen[key], q.next = true, append(q.next, key)
		}
	}
}

func (q *inquiry) visit(ctx context.Context, record core.Record) error {
	switch r := record.(type) {
	case *core.Run:
		q.runs, q.story.More = append(q.runs, r), q.story.More || len(r.Raised) == core.MaxRaised
		q.follow(r.EventKey())
		raised, err := q.Store.EventsRaised(ctx, r)
		for _, event := range raised {
			q.follow(event.Key())
		}
		return err
	case *core.Event:
		return q.event(ctx, r)
	case *core.Entity:
		return q.entity(ctx, r)
	case *core.DeadLetter:
		q.add(Happening{At: r.ID.Time().Go(), Kind: "dead_letter", DeadLetter: new(deadLetterOf(r)), order: r.ID})
		if r.Raw == nil {
			q.follow(core.EventKey(r.Source, r.Event))
		}
	}
	return nil
}

func (q *inquiry) event(ctx context.Context, e *core.Event) error {
	e.Data, q.events[e.Key()] = nil, e
	q.add(Happening{At: e.Seq.Time().Go(), Kind: "event", Cause: optionalID(e.Cause.Run), Event: eventOf(e), order: e.Seq})
	if e.Cause.Run != 0 {
		q.follow(core.RunKey(e.Cause.Run))
	}
	for _, keeper := range e.KeptBy() {
		switch {
		case keeper.Table == core.Runs, keeper.Table == core.DeadLetters, keeper.Table == core.Entities:
			q.follow(keeper)
		case keeper.Table == core.Pages && !q.entities[keeper.ID]:
			entity, err := q.Store.EntityByID(ctx, keeper.ID)
			if err != nil {
				return err
			}
			if entity != nil {
				q.follow(core.EntityKey(entity.Machine, entity.Key))
			}
		}
	}
	return nil
}

func (q *inquiry) entity(ctx context.Context, e *core.Entity) error {
	if e == nil || q.entities[e.ID] {
		return nil
	}
	for _, held := range q.firstOf(e.Held) {
		q.follow(core.Key{Table: core.Events, Name: held.Event})
	}
	machine := q.Registry.Current().Machines[e.Machine]
	if machine == nil || !e.Exists() {
		return nil
	}
	q.entities[e.ID], q.story.Entities = true, append(q.story.Entities, machineEntityOf(machine, e))
	moves, _, err := q.moves(ctx, e, HistoryPaging{Limit: storyEach + 1, Newest: true})
	slices.Reverse(moves)
	for _, move := range slices.Backward(q.firstOf(moves)) {
		move.Set = nil
		q.add(Happening{At: move.At, Kind: "move", Move: &EntityMove{e.Machine, e.Key, move}})
		if move.EventID != "" {
			q.follow(core.EventKey(move.Source, move.EventID))
		}
		if run, err := core.ParseID(move.Run); err == nil {
			q.follow(core.RunKey(run))
		}
	}
	return err
}

func (q *inquiry) add(h Happening) { q.story.Timeline = append(q.story.Timeline, h) }

// tell puts the story in order. A move has no id, and follows its event.
func (q *inquiry) tell() Story {
	for _, run := range q.runs {
		q.add(Happening{At: run.ID.Time().Go(), Kind: "run", Run: new(runOf(run)), Event: eventOf(q.events[run.EventKey()]), order: run.ID})
	}
	for i, h := range q.story.Timeline {
		if h.Move == nil {
			continue
		}
		if event := q.events[core.EventKey(h.Move.Source, h.Move.EventID)]; event != nil && event.Seq.Time().Go().Equal(h.At) {
			q.story.Timeline[i].order = event.Seq
		} else {
			q.story.Timeline[i].order = core.FirstID(core.TimeOf(h.At)+1) - 1
		}
	}
	slices.SortStableFunc(q.story.Timeline, func(a, b Happening) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.Kind, b.Kind))
	})
	return q.story
}

// eventOf leaves out the data.
func eventOf(e *core.Event) *Event {
	if e == nil {
		return nil
	}
	return &Event{ID: e.ID, Type: e.Type, Source: e.Source, Time: e.Time.Go()}
}

// caused lists the runs that a run's events have started or woken.
func (s *Server) caused(ctx context.Context, run *core.Run) (ids []string, err error) {
	raised, err := s.Store.EventsRaised(ctx, run)
	for _, event := range raised {
		for _, keeper := range event.KeptBy() {
			if keeper.Table == core.Runs && len(ids) < MaxLimit {
				ids = append(ids, keeper.ID.String())
			}
		}
	}
	return ids, err
}
