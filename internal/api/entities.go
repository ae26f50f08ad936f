package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/store"
)

// Entity is one order, ticket or the like.
type Entity struct {
	Key     string            `json:"key"`
	State   string            `json:"state"`
	Path    []string          `json:"path" doc:"The state and those around it, outermost first."`
	Label   string            `json:"label,omitempty"`
	Views   map[string]string `json:"views,omitempty" doc:"The state's name for each other audience."`
	Created time.Time         `json:"created"`
	Since   time.Time         `json:"since" doc:"When it entered the state."`
	Overdue bool              `json:"overdue"`
	// machine lets masking find the record.
	machine string
}

// EntityDetail is an entity with all that it holds and a page of its history.
type EntityDetail struct {
	Entity
	Data      json.RawMessage `json:"data"`
	Timers    []Timer         `json:"timers"`
	Held      []HeldEvent     `json:"held" doc:"Events that wait for a state that takes them."`
	Allowed   []string        `json:"allowed" doc:"The event types that the state has rows for, or defers."`
	Run       string          `json:"run,omitempty" doc:"The run of a transition's steps that is under way."`
	BlockedBy string          `json:"blocked_by,omitempty" doc:"That run, if it has failed. The steps of later transitions wait for it."`
	History   []Move          `json:"history" doc:"Oldest first."`
	Next      Cursor          `json:"next" nullable:"true" doc:"The cursor of the next page of history, or null after the last."`
}

// Timer is something that will happen to an entity unless it moves on.
type Timer struct {
	Kind  string    `json:"kind" enum:"timeout,sla,retain"`
	State string    `json:"state"`
	At    time.Time `json:"at"`
}

// HeldEvent is a deferred event.
type HeldEvent struct {
	Type  string    `json:"type"`
	By    string    `json:"by,omitempty"`
	Until time.Time `json:"until,omitzero" doc:"When an event that came before its entity is given up."`
}

// Move is one fact in an entity's history.
type Move struct {
	At      time.Time       `json:"at"`
	Event   string          `json:"event" doc:"The event's type. Empty where the entity fell overdue."`
	EventID string          `json:"event_id,omitempty"`
	From    string          `json:"from" doc:"Empty where the entity was created."`
	To      string          `json:"to" doc:"Empty unless the outcome is moved."`
	Outcome string          `json:"outcome" enum:"moved,rejected,deferred,overdue"`
	By      string          `json:"by,omitempty" doc:"The token, run or timer that sent the event."`
	Source  string          `json:"source,omitempty"`
	Run     string          `json:"run,omitempty" doc:"The run of the transition's steps."`
	Reason  string          `json:"reason,omitempty"`
	Set     json.RawMessage `json:"set,omitempty" doc:"What the transition wrote to the entity's data."`
}

type entitiesInput struct {
	Named
	State   string `query:"state" doc:"A parent includes its children."`
	View    string `query:"view" example:"finance:unsettled" doc:"An audience, and its name for some states."`
	Overdue string `query:"overdue" enum:"true,false"`
	Paging
}

// ByKey holds the path parameters that name an entity.
type ByKey struct {
	Named
	Key string `path:"key"`
}

type entityInput struct {
	ByKey
	HistoryPaging
}

func entityOf(machine *program.Machine, e *core.Entity) Entity {
	state, views := stateOf(machine, e.State), map[string]string{}
	for around := state; around != nil; around = around.Parent {
		for audience := range around.Views {
			views[audience] = state.View(audience)
		}
	}
	return Entity{e.Key, state.Name, state.Path(), state.Label, views, e.ID.Time().Go(), e.Stays[len(e.Stays)-1].Since.Go(), e.IsOverdue(), e.Machine}
}

func moveOf(at core.Time, e *core.Entry) Move {
	return Move{
		At: at.Go(), Event: e.Move.Event, EventID: e.Move.ID, From: e.Move.From, To: e.Move.To, Outcome: e.Outcome.String(),
		By: e.By, Source: e.Move.Source, Run: optionalID(e.Move.Run), Reason: e.Note, Set: e.Output,
	}
}

func (s *Server) listEntities(ctx context.Context, in *entitiesInput) (list List[Entity], err error) {
	machine, err := s.findMachine(ctx, in.Name)
	if err != nil {
		return list, err
	}
	filter, err := in.filter(machine)
	if err != nil {
		return list, err
	}
	entities, next, err := paged(in.Paging, func(e *core.Entity) int64 { return int64(e.ID) },
		func(before int64, limit int) ([]*core.Entity, error) {
			return s.Store.Entities(ctx, filter, core.ID(before), limit)
		})
	return List[Entity]{each(entities, func(e *core.Entity) Entity { return entityOf(machine, e) }), next}, err
}

// filter refuses a state or a view that the machine lacks, which would look like an empty one.
func (in *entitiesInput) filter(machine *program.Machine) (store.EntityFilter, error) {
	filter := store.EntityFilter{Machine: machine.Name}
	audience, view, _ := strings.Cut(in.View, ":")
	inView := func(state *program.State) bool { return in.View == "" || view != "" && state.View(audience) == view }
	within := stateNamed(machine, in.State)
	switch {
	case in.State != "" && within == nil:
		return filter, problemf(http.StatusUnprocessableEntity, "%s has no state %.80q: use one of %s",
			machine.Name, in.State, strings.Join(stateNames(machine), ", "))
	case !slices.ContainsFunc(withChildren(machine.Top), inView):
		return filter, problemf(http.StatusUnprocessableEntity, "%s has no view %.80q: %s", machine.Name, in.View, hintAtViews(machine))
	}
	for stored := range machine.States {
		if state := core.In(machine, stored); inView(state) && (in.State == "" || state.Within(within)) {
			filter.States = append(filter.States, stored)
		}
	}
	if in.Overdue != "" {
		filter.Overdue = new(in.Overdue == "true")
	}
	return filter, nil
}

// stateNamed finds a state by its name, or by its path as lists print it. It returns nil if there is none.
func stateNamed(machine *program.Machine, name string) *program.State {
	for _, state := range withChildren(machine.Top) {
		if strings.Join(state.Path(), "/") == name {
			return state
		}
	}
	return machine.States[name]
}

func hintAtViews(machine *program.Machine) string {
	views := map[string]bool{}
	for _, state := range machine.States {
		for audience, name := range state.Views {
			views[audience+":"+name] = true
		}
	}
	if len(views) == 0 {
		return "none of its states has views"
	}
	return "use one of " + strings.Join(slices.Sorted(maps.Keys(views)), ", ")
}

func (s *Server) getEntity(ctx context.Context, in *entityInput) (detail EntityDetail, err error) {
	machine, err := s.findMachine(ctx, in.Name)
	if err != nil {
		return detail, err
	}
	e, err := s.load[*core.Entity](ctx, core.EntityKey(in.Name, in.Key))
	if err != nil {
		return detail, err
	}
	if !e.Exists() {
		return detail, problemf(http.StatusNotFound, "there is no %s %.80q", in.Name, in.Key)
	}
	detail = EntityDetail{
		Entity: entityOf(machine, e), Data: objectOf(e.Data), Timers: timersOf(machine, e), Allowed: core.Allowed(machine, stateOf(machine, e.State)),
		Held: each(e.Held, func(h core.Held) HeldEvent { return HeldEvent{h.Type, h.Sender.Name, timeOf(h.Until)} }),
	}
	run, err := s.runUnderWay(ctx, e)
	if err != nil {
		return detail, err
	}
	if run != nil {
		if detail.Run = run.ID.String(); run.Status == core.Failed {
			detail.BlockedBy = detail.Run
		}
	}
	detail.History, detail.Next, err = s.moves(ctx, e, in.HistoryPaging)
	return detail, err
}

// timersOf leaves out those that a save has since made to do nothing.
func timersOf(machine *program.Machine, e *core.Entity) []Timer {
	timers := []Timer{}
	add := func(kind, state string, at core.Time) {
		if at != 0 {
			timers = append(timers, Timer{kind, state, at.Go()})
		}
	}
	for _, stay := range e.Stays {
		state := e.StateOf(machine, stay)
		if state != nil && state.Timeout != nil {
			add("timeout", stay.State, stay.Timeout)
		}
		if state != nil && state.SLA != nil {
			add("sla", stay.State, stay.SLA)
		}
	}
	add("retain", e.State, e.Erase)
	return timers
}

// runUnderWay returns nil if the entity's outbox is empty.
func (s *Server) runUnderWay(ctx context.Context, e *core.Entity) (*core.Run, error) {
	line, err := s.load[*core.Line](ctx, e.OutboxKey())
	if line == nil || len(line.Holders) == 0 {
		return nil, err
	}
	return s.load[*core.Run](ctx, core.RunKey(line.Holders[0]))
}

func (s *Server) moves(ctx context.Context, e *core.Entity, paging HistoryPaging) ([]Move, Cursor, error) {
	return s.readHistory(ctx, history{e.ID, e.Pages, int64(len(e.Data))}, paging, moveOf)
}

func (s *Server) deleteEntity(ctx context.Context, in *ByKey) (noContent, error) {
	_, err := s.apply(ctx, core.Erase{Machine: in.Name, Key: in.Key, By: callerOf(ctx).Name})
	return noContent{}, err
}
