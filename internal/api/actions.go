package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

// Action is something that a step can do.
type Action struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	With        json.RawMessage `json:"with" doc:"The JSON Schema of a step's with."`
	Source      string          `json:"source" enum:"builtin,go,worker" doc:"Who performs it: Baton, Go code in this node, or workers."`
	Workers     []Worker        `json:"workers" doc:"Those that have been in touch within the last minute, on any node."`
}

// Worker is a process that performs an action.
type Worker struct {
	Name string    `json:"name"`
	Seen time.Time `json:"seen"`
}

// Announcement describes an action.
type Announcement struct {
	Description string          `json:"description,omitempty"`
	With        json.RawMessage `json:"with,omitempty" doc:"The JSON Schema of a step's with."`
}

// Document returns the definition that announcing saves.
func (a Announcement) Document(name string) (spec.File, error) {
	text, err := json.MarshalIndent(struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
		Announcement
	}{"action", name, a}, "", "  ")
	return spec.File{Name: "announcement", Text: text}, err
}

type announceInput struct {
	Named
	Body Announcement
}

func (s *Server) actionRoutes() {
	const path = Prefix + "/actions"
	s.typed(route{pattern: "GET " + path, needs: auth.Read, id: "listActions", summary: "List every action, with its schema and its workers"}, s.listActions)
	s.typed(route{pattern: "PUT " + path + "/{name}", needs: auth.Work, id: "announceAction", summary: "Announce a worker's action"}, s.announce)
}

func (s *Server) listActions(ctx context.Context, _ *struct{}) (list List[Action], err error) {
	catalog, err := s.latest(ctx)
	if err != nil {
		return list, err
	}
	seen, err := s.Store.Workers(ctx, core.TimeOf(time.Now().Add(-presenceLasts)))
	if err != nil {
		return list, err
	}
	workers := map[string][]Worker{}
	for _, w := range seen {
		workers[w.Action] = append(workers[w.Action], Worker{w.Name, w.Seen.Go()})
	}
	for _, a := range compile.Builtins() {
		list.Items = append(list.Items, Action{a.Name, a.Description, a.With, "builtin", []Worker{}})
	}
	for _, name := range slices.Sorted(maps.Keys(catalog.Actions)) {
		a, source := catalog.Actions[name], "worker"
		if slices.Contains(s.GoActions, name) {
			source = "go"
		}
		list.Items = append(list.Items, Action{name, a.Description, a.With, source, append([]Worker{}, workers[name]...)})
	}
	return list, nil
}

// forWorkers refuses an action that this node performs itself.
func (s *Server) forWorkers(name string) error {
	if compile.Reserved(name) || slices.Contains(s.GoActions, name) {
		return problemf(http.StatusConflict, "the server performs the action %s itself; choose another name", spec.Quote(name))
	}
	return nil
}

// mayServe refuses an action that is not the caller's to serve.
func (s *Server) mayServe(caller auth.Caller, name string) error {
	if err := s.forWorkers(name); err != nil || caller.Serves(name) {
		return err
	}
	return problemf(http.StatusForbidden, "the token %q may serve %s, and not %s", caller.Name, strings.Join(caller.Actions, ", "), spec.Quote(name))
}

func (s *Server) announce(ctx context.Context, in *announceInput) (SavedDefinition, error) {
	if err := s.mayServe(callerOf(ctx), in.Name); err != nil {
		return SavedDefinition{}, err
	}
	file, err := in.Body.Document(in.Name)
	if err != nil {
		return SavedDefinition{}, problemf(http.StatusUnprocessableEntity, "%v", err)
	}
	saved, err := s.Registry.Save(ctx, registry.SaveRequest{Files: []spec.File{file}, By: callerOf(ctx).Name})
	if err != nil {
		return SavedDefinition{}, err
	}
	d := saved.Definitions[0]
	return SavedDefinition{Kind: d.Kind, Name: d.Name, Version: d.Version, Changed: d.Changed}, nil
}
