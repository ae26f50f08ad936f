package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/intake"
)

// DeadLetter is input that nothing could take.
type DeadLetter struct {
	ID        string     `json:"id"`
	At        time.Time  `json:"at"`
	Reason    string     `json:"reason"`
	Source    string     `json:"source"`
	Type      string     `json:"type"`
	EventID   string     `json:"event_id,omitempty" doc:"Absent if the input could not be read as an event."`
	Consumers []Consumer `json:"consumers,omitempty" doc:"Those that missed the event. A replay reaches only them."`
}

// Consumer is one taker of an event.
type Consumer struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// DeadLetterDetail is a dead letter with the event's data, or else the raw message.
type DeadLetterDetail struct {
	DeadLetter
	Payload json.RawMessage `json:"payload,omitempty"`
	Raw     *RawMessage     `json:"raw,omitempty"`
}

// RawMessage is a broker's message as it came.
type RawMessage struct {
	Broker   string          `json:"broker"`
	Envelope json.RawMessage `json:"envelope" doc:"The routing key, properties and headers."`
	Body     []byte          `json:"body" doc:"The bytes, in base64."`
}

// LetterIDs chooses dead letters.
type LetterIDs struct {
	IDs []string `json:"ids" maxItems:"1000"`
}

func deadLetterOf(letter *core.DeadLetter) DeadLetter {
	return DeadLetter{
		ID: letter.ID.String(), At: letter.ID.Time().Go(), Reason: letter.Reason, Source: letter.Source, Type: letter.Type,
		EventID:   letter.Event,
		Consumers: each(letter.Consumers, func(c core.Consumer) Consumer { return Consumer{string(c.Kind), c.Name} }),
	}
}

func (s *Server) deadLetterRoutes() {
	const path = Prefix + "/dead-letters"
	s.typed(route{pattern: "GET " + path, needs: auth.Read, id: "listDeadLetters", summary: "List dead letters"}, s.listDeadLetters)
	s.typed(route{pattern: "GET " + path + "/{id}", needs: auth.Read, id: "getDeadLetter", summary: "Get a dead letter with what it holds"},
		s.getDeadLetter)
	s.typed(route{pattern: "POST " + path + "/{id}/replay", needs: auth.Operate, id: "replayDeadLetter", summary: "Offer a dead letter again"},
		s.replayDeadLetter)
	s.typed(route{pattern: "DELETE " + path + "/{id}", needs: auth.Operate, id: "discardDeadLetter", summary: "Delete a dead letter"},
		s.discardDeadLetter)
	s.typed(route{pattern: "POST " + path + "/replay", needs: auth.Operate, limit: s.requestLimit(),
		id: "replayDeadLetters", summary: "Offer dead letters again, in the order given"}, s.inBulk(s.replayOf))
	s.typed(route{pattern: "POST " + path + "/discard", needs: auth.Operate, limit: s.requestLimit(),
		id: "discardDeadLetters", summary: "Delete dead letters"}, s.inBulk(discardOf))
}

func (s *Server) listDeadLetters(ctx context.Context, in *Paging) (List[DeadLetter], error) {
	letters, next, err := paged(*in, func(letter *core.DeadLetter) int64 { return int64(letter.ID) },
		func(before int64, limit int) ([]*core.DeadLetter, error) {
			return s.Store.DeadLetters(ctx, core.ID(before), limit)
		})
	return List[DeadLetter]{each(letters, deadLetterOf), next}, err
}

func (s *Server) findDeadLetter(ctx context.Context, in *ByID) (*core.DeadLetter, error) {
	id, err := in.parse()
	if err != nil {
		return nil, err
	}
	letter, err := s.load[*core.DeadLetter](ctx, core.DeadLetterKey(id))
	if err == nil && letter == nil {
		err = noLetter(id)
	}
	return letter, err
}

func noLetter(id core.ID) error {
	return problemf(http.StatusNotFound, "there is no dead letter %s", id)
}

func (s *Server) getDeadLetter(ctx context.Context, in *ByID) (DeadLetterDetail, error) {
	letter, err := s.findDeadLetter(ctx, in)
	if err != nil {
		return DeadLetterDetail{}, err
	}
	detail := DeadLetterDetail{DeadLetter: deadLetterOf(letter)}
	if raw := letter.Raw; raw != nil {
		detail.Raw = &RawMessage{raw.Broker, raw.Envelope, append([]byte{}, raw.Body...)} // An empty body is not null.
		return detail, nil
	}
	event, err := s.load[*core.Event](ctx, core.EventKey(letter.Source, letter.Event))
	if event != nil {
		detail.Payload = event.Data
	}
	return detail, err
}

func (s *Server) replayDeadLetter(ctx context.Context, in *ByID) (Accepted, error) {
	letter, err := s.findDeadLetter(ctx, in)
	if err != nil {
		return Accepted{}, err
	}
	// What mends the letter may have just been saved on another node.
	if err := s.Registry.Refresh(ctx); err != nil {
		return Accepted{}, err
	}
	replay, err := s.replayOf(letter, callerOf(ctx).Name)
	if err != nil {
		return Accepted{}, err
	}
	reply, err := s.apply(ctx, replay)
	if err != nil {
		return Accepted{}, err
	}
	return acceptedOf(reply), nil
}

func (s *Server) replayOf(letter *core.DeadLetter, by string) (_ core.Message, err error) {
	replay := core.Replay{Letter: letter.ID, By: by}
	if letter.Raw != nil {
		replay.Event, err = s.reread(*letter.Raw)
	}
	return replay, err
}

// reread reads a message as its broker's current definition would.
func (s *Server) reread(raw core.RawMessage) (*core.Event, error) {
	catalog := s.Registry.Current()
	broker := catalog.Brokers[raw.Broker]
	if broker == nil {
		return nil, problemf(http.StatusConflict, "the message came from the broker %q, which is no longer defined", raw.Broker)
	}
	event, err := intake.Message(broker, catalog.Vars, raw, s.Limits)
	if err != nil {
		return nil, problemf(http.StatusConflict, "it still fails: %v", err)
	}
	return &event, nil
}

func (s *Server) discardDeadLetter(ctx context.Context, in *ByID) (noContent, error) {
	id, err := in.parse()
	if err == nil {
		_, err = s.apply(ctx, core.Discard{Letter: id, By: callerOf(ctx).Name})
	}
	return noContent{}, err
}

func discardOf(letter *core.DeadLetter, by string) (core.Message, error) {
	return core.Discard{Letter: letter.ID, By: by}, nil
}

// inBulk makes a handler that applies a message for each letter, in order and in one commit.
func (s *Server) inBulk(messageOf func(*core.DeadLetter, string) (core.Message, error)) func(context.Context, *struct{ Body LetterIDs }) (Report, error) {
	return func(ctx context.Context, in *struct{ Body LetterIDs }) (Report, error) {
		ids := in.Body.IDs
		keys, refusals := make([]core.Key, len(ids)), make([]error, len(ids))
		for i, text := range ids {
			id, err := ByID{text}.parse()
			keys[i], refusals[i] = core.DeadLetterKey(id), err
		}
		stored, err := s.Store.Load(ctx, keys)
		if err = cmp.Or(err, s.Registry.Refresh(ctx)); err != nil {
			return Report{}, err
		}
		var messages []core.Message
		for i, row := range stored {
			letter, _ := row.Record.(*core.DeadLetter)
			if letter == nil {
				refusals[i] = cmp.Or(refusals[i], noLetter(keys[i].ID))
			} else if message, err := messageOf(letter, callerOf(ctx).Name); err != nil {
				refusals[i] = err
			} else {
				messages = append(messages, message)
			}
		}
		replies, err := s.Engine.Do(ctx, messages...)
		if err != nil {
			return Report{}, err
		}
		report := NewReport()
		for i, refusal := range refusals {
			if refusal == nil {
				refusal, replies = replies[0].Err, replies[1:]
			}
			if refusal == nil {
				report.Done = append(report.Done, ids[i])
			} else {
				report.Refused = append(report.Refused, Refused{ids[i], refusal.Error()})
			}
		}
		return report, nil
	}
}
