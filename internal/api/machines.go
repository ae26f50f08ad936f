package api

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/program"
)

// Machine is a table of transitions in force.
type Machine struct {
	Name    string   `json:"name"`
	Version int64    `json:"version"`
	States  []string `json:"states" doc:"In file order, each parent before its children."`
}

// EntityEvent is an event for one entity.
type EntityEvent struct {
	ID   string          `json:"id,omitempty" doc:"Unique within the entity. A repeat gets the first answer."`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data,omitempty"`
	From string          `json:"from,omitempty" doc:"The state that the sender saw. If the entity is in another, the answer is 409."`
}

// Moved is an entity as an event has left it.
type Moved struct {
	State    string          `json:"state"`
	Path     []string        `json:"path" doc:"The state and those around it, outermost first."`
	Data     json.RawMessage `json:"data"`
	Run      string          `json:"run,omitempty" doc:"The run of the transition's steps."`
	Deferred bool            `json:"deferred,omitempty" doc:"The event waits for a state that takes it."`
}

// Named holds the path parameter that names a machine, a notification or a channel.
type Named struct {
	Name string `path:"name"`
}

func (s *Server) machineRoutes() {
	const path = Prefix + "/machines"
	fire := s.plain(route{pattern: "POST " + path + "/{name}/{key}", needs: auth.Send, id: "sendToEntity", summary: "Send an event to an entity"},
		s.schemaOf[Moved](), s.fire)
	fire.RequestBody = &huma.RequestBody{Required: true, Content: content(s.schemaOf[EntityEvent](), "application/json")}
	fire.Responses["202"] = &huma.Response{Description: "Deferred", Content: fire.Responses["200"].Content}

	s.typed(route{pattern: "GET " + path, needs: auth.Read, id: "listMachines", summary: "List machines"}, s.listMachines)
	s.typed(route{pattern: "GET " + path + "/{name}", needs: auth.Read, id: "listEntities", summary: "List a machine's entities"}, s.listEntities)
	s.typed(route{pattern: "GET " + path + "/{name}/{key}", needs: auth.Read, id: "getEntity", summary: "Get an entity with its history"}, s.getEntity)
	s.typed(route{pattern: "DELETE " + path + "/{name}/{key}", needs: auth.Administer, id: "deleteEntity", summary: "Delete an entity with all its data"},
		s.deleteEntity)
	s.typed(route{pattern: "GET " + Prefix + "/counts/{name}", needs: auth.Read, id: "getCounts", summary: "Count a machine's entities by state"},
		s.getCounts)

	bulk := s.plain(route{
		pattern: "POST " + Prefix + "/imports/machines/{name}", needs: auth.Operate, streams: true,
		id: "importEntities", summary: "Create entities from JSON Lines of {key, type, data, id}",
	}, s.schemaOf[Imported](), s.importEntities)
	bulk.RequestBody = &huma.RequestBody{Required: true, Content: content(textSchema, "application/jsonl")}
}

func senderOf(caller auth.Caller) core.Sender {
	return core.Sender{Name: caller.Name, Roles: caller.Role.Includes()}
}

func (s *Server) fire(r *http.Request, caller auth.Caller) (any, error) {
	body, err := s.readText(r)
	if err != nil {
		return nil, err
	}
	fire, err := intake.Fire(r.PathValue("key"), body, s.Limits)
	if err != nil {
		return nil, err
	}
	fire.ID = cmp.Or(fire.ID, intake.IDOfKey(r.Header, body))
	fire.Machine, fire.Sender, fire.Span = r.PathValue("name"), senderOf(caller), spanOf(r)
	reply, err := s.apply(r.Context(), fire)
	if err != nil {
		return nil, err
	}
	answer, machine := reply.(*core.Answer), s.Registry.Current().Machines[fire.Machine]
	if machine == nil { // It was deleted after the commit.
		machine = &program.Machine{}
	}
	state := stateOf(machine, answer.State)
	if answer.Refusal != nil {
		problem := s.explain(answer.Refusal)
		problem.State, problem.Allowed = state.Name, core.Allowed(machine, state)
		return nil, problem
	}
	moved := &Moved{state.Name, state.Path(), objectOf(answer.Data), optionalID(answer.Run), answer.Outcome == core.Deferred}
	if moved.Deferred {
		return withStatus{http.StatusAccepted, moved}, nil
	}
	return moved, nil
}

// stateOf is core.In, with a stand-in for a name that the table has lost.
func stateOf(machine *program.Machine, stored string) *program.State {
	if state := core.In(machine, stored); state != nil {
		return state
	}
	return &program.State{Name: stored, Final: true}
}

func objectOf(data []byte) json.RawMessage {
	if len(data) == 0 {
		return json.RawMessage("{}")
	}
	return data
}

func optionalID(id core.ID) string {
	if id == 0 {
		return ""
	}
	return id.String()
}

func (s *Server) findMachine(ctx context.Context, name string) (*program.Machine, error) {
	catalog, err := s.latest(ctx)
	if err == nil && catalog.Machines[name] == nil {
		err = problemf(http.StatusNotFound, "there is no machine %.80q", name)
	}
	return catalog.Machines[name], err
}

func (s *Server) listMachines(ctx context.Context, in *Paging) (List[Machine], error) {
	catalog, err := s.latest(ctx)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(catalog.Machines)), func(name string) bool { return name <= in.Cursor })
	var next Cursor
	if len(names) > in.Limit {
		names, next = names[:in.Limit], Cursor(names[in.Limit-1])
	}
	return List[Machine]{each(names, func(name string) Machine {
		machine := catalog.Machines[name]
		return Machine{name, machine.Version, stateNames(machine)}
	}), next}, err
}

func stateNames(machine *program.Machine) []string {
	return each(withChildren(machine.Top), func(state *program.State) string { return state.Name })
}

// withChildren lists states, each followed by all that lie inside it.
func withChildren(states []*program.State) (all []*program.State) {
	for _, state := range states {
		all = append(append(all, state), withChildren(state.Children)...)
	}
	return all
}
