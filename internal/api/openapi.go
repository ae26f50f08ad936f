package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"baton.example/baton/internal/auth"
)

func newHuma(mux *http.ServeMux) huma.API {
	return humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{Title: "Baton", Version: "1"},
			Components: &huma.Components{
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats:      huma.DefaultFormats,
		Transformers: []huma.Transformer{adoptProblem},
		// A misspelt filter must not widen a bulk operation.
		RejectUnknownQueryParameters: true,
	})
}

// operation returns the part of a route's description that all routes have.
func (s *Server) operation(r route) huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	op := huma.Operation{
		Method: method, Path: path, OperationID: r.id, Summary: r.summary, DefaultStatus: cmp.Or(r.status, http.StatusOK),
		Responses: map[string]*huma.Response{
			"default": {Description: "A problem", Content: content(s.schemaOf[Problem](), problemType)},
		},
	}
	if r.needs != auth.Public {
		op.Security = []map[string][]string{{"token": {}}}
		op.Description = "Roles: " + strings.Join(r.needs.Holders(), ", ") + "."
	}
	return op
}

// describe documents a route that huma does not serve.
func (s *Server) describe(r route, answer *huma.Schema) *huma.Operation {
	op := s.operation(r)
	op.Responses[strconv.Itoa(op.DefaultStatus)] = &huma.Response{
		Description: http.StatusText(op.DefaultStatus), Content: content(answer, "application/json"),
	}
	for segment := range strings.SplitSeq(op.Path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: textSchema})
		}
	}
	s.huma.OpenAPI().AddOperation(&op)
	return &op
}

var textSchema = &huma.Schema{Type: huma.TypeString}

func (s *Server) schemaOf[T any]() *huma.Schema {
	return s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func oneOrMany(item *huma.Schema) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{item, {Type: huma.TypeArray, Items: item}}}
}

func content(schema *huma.Schema, mediaTypes ...string) map[string]*huma.MediaType {
	byType := map[string]*huma.MediaType{}
	for _, mediaType := range mediaTypes {
		byType[mediaType] = &huma.MediaType{Schema: schema}
	}
	return byType
}

// publishOpenAPI comes after every other route.
func (s *Server) publishOpenAPI() {
	// huma has global settings for these two, but they belong to the program that embeds Baton.
	schemas := s.huma.OpenAPI().Components.Schemas.Map()
	delete(schemas, "ErrorModel")
	delete(schemas, "ErrorDetail")
	for _, schema := range schemas {
		for _, property := range schema.Properties {
			property.Nullable = property.Nullable && property.Type != huma.TypeArray
		}
	}

	document := sync.OnceValues(func() (json.RawMessage, error) { return json.Marshal(s.huma.OpenAPI()) })
	s.plain(route{pattern: "GET " + Prefix + "/openapi.json", needs: auth.Public, id: "getOpenAPI", summary: "Get this document"},
		&huma.Schema{Type: huma.TypeObject}, func(*http.Request, auth.Caller) (any, error) { return document() })
}
