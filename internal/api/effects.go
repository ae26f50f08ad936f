package api

import (
	"context"
	"net/http"
	"slices"

	"baton.example/baton/internal/core"
)

// maxEffects bounds the records that are read to say what an event did.
const maxEffects = 100

// Effects is what a stored event has done so far.
type Effects struct {
	Event       *Event       `json:"event" doc:"Without its data."`
	Runs        []string     `json:"runs" doc:"The runs that it started."`
	Reached     []Run        `json:"reached" doc:"The runs that it woke or cancelled, as they stand now."`
	Moves       []EntityMove `json:"moves" doc:"Its entries in the histories of entities."`
	HeldBy      []EntityName `json:"held_by" doc:"The entities that hold it until they can take it. They may not exist yet."`
	KeptFor     []string     `json:"kept_for" doc:"The keys under which it is kept for a wait."`
	DeadLetters []Missed     `json:"dead_letters"`
	More        bool         `json:"more" doc:"It touched more than the 100 records that were read."`
}

// EntityName names an entity.
type EntityName struct {
	Machine string `json:"machine"`
	Key     string `json:"key"`
}

type effectsInput struct {
	ID     string `path:"id"`
	Source string `query:"source" default:"api"`
}

// getEffects follows the records that keep the event, so that taking one in need not report anything.
func (s *Server) getEffects(ctx context.Context, in *effectsInput) (Effects, error) {
	event, err := s.load[*core.Event](ctx, core.EventKey(in.Source, in.ID))
	if err != nil {
		return Effects{}, err
	}
	if event == nil {
		return Effects{}, problemf(http.StatusNotFound, "there is no event %.80q from the source %.80q", in.ID, in.Source)
	}
	keepers := event.KeptBy()[len(event.Runs):]
	effects := Effects{
		Event: eventOf(event), Runs: each(event.Runs, core.ID.String), More: len(keepers) > maxEffects,
		Reached: []Run{}, Moves: []EntityMove{}, HeldBy: []EntityName{}, KeptFor: []string{}, DeadLetters: []Missed{},
	}
	for _, key := range keepers[:min(len(keepers), maxEffects)] {
		if err := s.addEffect(ctx, &effects, event, key); err != nil {
			return effects, err
		}
	}
	return effects, nil
}

func (s *Server) addEffect(ctx context.Context, effects *Effects, event *core.Event, key core.Key) error {
	record, err := s.load[core.Record](ctx, key)
	switch r := record.(type) {
	case *core.Run:
		effects.Reached = append(effects.Reached, runOf(r))
	case *core.DeadLetter:
		effects.DeadLetters = append(effects.DeadLetters, missedOf(r))
	case *core.Mailbox:
		if slices.ContainsFunc(r.Letters, func(l core.Letter) bool { return l.Event == event.Key().Name }) {
			effects.KeptFor = append(effects.KeptFor, key.Name)
		}
	case *core.Entity:
		if slices.ContainsFunc(r.Held, func(h core.Held) bool { return h.Event == event.Key().Name }) {
			effects.HeldBy = append(effects.HeldBy, EntityName{r.Machine, r.Key})
		}
	case *core.Page:
		entity, err := s.Store.EntityByID(ctx, key.ID)
		if entity == nil {
			return err
		}
		for _, e := range r.Entries {
			if e.Move != nil && e.Move.Source == event.Source && e.Move.ID == event.ID {
				effects.Moves = append(effects.Moves, EntityMove{entity.Machine, entity.Key, moveOf(r.At, e)})
			}
		}
	}
	return err
}
