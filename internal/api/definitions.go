package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

// Definition is one version of one document.
type Definition struct {
	Kind     string    `json:"kind"`
	Name     string    `json:"name"`
	Version  int64     `json:"version"`
	Revision int64     `json:"revision" doc:"The number of the save that made it."`
	Deleted  bool      `json:"deleted,omitempty"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
}

// DefinitionDetail is a definition with its text.
type DefinitionDetail struct {
	Definition
	Source string `json:"source"`
}

// ByName holds the path parameters that name a definition.
type ByName struct {
	Kind string `path:"kind"`
	Name string `path:"name"`
}

type definitionsInput struct {
	Kind string `query:"kind"`
	Paging
}

type definitionInput struct {
	ByName
	Version int64 `query:"version" minimum:"0" doc:"The one in force unless given."`
}

type versionsInput struct {
	ByName
	Paging
}

func definitionOf(d registry.Definition) Definition {
	return Definition{d.Kind, d.Name, d.Version, d.Revision, d.Deleted, d.By, d.At.Go()}
}

func (s *Server) definitionRoutes() {
	const all, one = Prefix + "/definitions", Prefix + "/definitions/{kind}/{name}"
	save := s.plain(route{pattern: "PUT " + all, needs: auth.Edit, id: "saveDefinitions", summary: "Save definitions: all of them, or none"},
		s.schemaOf[Saved](), s.saveDefinitions)
	save.Parameters = saveParameters
	save.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/yaml": {Schema: &huma.Schema{Type: huma.TypeString}},
		"application/json": {Schema: &huma.Schema{}},
		"multipart/form-data": {Schema: &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{
			"file": {Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
		}}},
	}}
	s.typed(route{pattern: "GET " + all, needs: auth.Read, id: "listDefinitions", summary: "List the definitions in force"}, s.listDefinitions)
	s.typed(route{pattern: "GET " + one, needs: auth.Read, id: "getDefinition", summary: "Get a definition's text"}, s.getDefinition)
	s.typed(route{pattern: "GET " + one + "/versions", needs: auth.Read, id: "listVersions", summary: "List a definition's versions"},
		s.listVersions)
	s.typed(route{pattern: "DELETE " + one, needs: auth.Edit, id: "deleteDefinition", summary: "Take a definition out of force"},
		s.deleteDefinition)
	// Editors fetch it without a token, and it is the same on every server.
	s.plain(route{pattern: "GET " + Prefix + "/schema.json", needs: auth.Public, id: "getSchema", summary: "Get the JSON Schema of definitions"},
		&huma.Schema{Type: huma.TypeObject}, func(*http.Request, auth.Caller) (any, error) { return json.RawMessage(spec.Schema()), nil })
}

// place is a position in the list of definitions. Its JSON is that list's cursor.
type place struct {
	Revision   int64
	Kind, Name string
}

func placeOf(d registry.Definition) place { return place{d.Revision, d.Kind, d.Name} }

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(q.Revision, p.Revision), cmp.Compare(p.Kind, q.Kind), cmp.Compare(p.Name, q.Name))
}

func (s *Server) listDefinitions(ctx context.Context, in *definitionsInput) (list List[Definition], err error) {
	from := place{Revision: math.MaxInt64}
	if in.Cursor != "" {
		if text, err := base64.RawURLEncoding.DecodeString(in.Cursor); err != nil || json.Unmarshal(text, &from) != nil {
			return list, errCursor
		}
	}
	if err := s.Registry.Refresh(ctx); err != nil {
		return list, err
	}
	rest := slices.DeleteFunc(s.Registry.List(), func(d registry.Definition) bool {
		return in.Kind != "" && !strings.EqualFold(d.Kind, in.Kind) || placeOf(d).compare(from) < 0
	})
	slices.SortFunc(rest, func(a, b registry.Definition) int { return placeOf(a).compare(placeOf(b)) })
	if len(rest) > in.Limit {
		text, _ := json.Marshal(placeOf(rest[in.Limit])) // Numbers and strings always can be.
		rest, list.Next = rest[:in.Limit], Cursor(base64.RawURLEncoding.EncodeToString(text))
	}
	list.Items = each(rest, definitionOf)
	return list, nil
}

func (s *Server) getDefinition(ctx context.Context, in *definitionInput) (DefinitionDetail, error) {
	d, err := s.Registry.Get(ctx, in.Kind, in.Name, in.Version)
	return DefinitionDetail{definitionOf(d), d.Source}, err
}

func (s *Server) listVersions(ctx context.Context, in *versionsInput) (List[Definition], error) {
	versions, next, err := paged(in.Paging, func(d registry.Definition) int64 { return d.Version },
		func(below int64, limit int) ([]registry.Definition, error) {
			return s.Registry.Versions(ctx, in.Kind, in.Name, below, limit)
		})
	return List[Definition]{each(versions, definitionOf), next}, err
}

func (s *Server) deleteDefinition(ctx context.Context, in *ByName) (noContent, error) {
	caller := callerOf(ctx)
	return noContent{}, s.Registry.Delete(ctx, in.Kind, in.Name, caller.Name, caller.Role.May(auth.Administer))
}
