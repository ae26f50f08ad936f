package api

import (
	"context"
	"net/http"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/check"
	"baton.example/baton/internal/diagram"
	"baton.example/baton/internal/spec"
)

// Checked is the answer to a check.
type Checked struct {
	Errors   int             `json:"errors" doc:"How many findings would refuse a save."`
	Warnings int             `json:"warnings"`
	Findings []check.Finding `json:"findings"`
	Graphs   []Graph         `json:"graphs,omitzero" doc:"One for each flow, machine and notification that could be read, even with errors."`
}

// CheckedOf returns a report without its graphs.
func CheckedOf(r check.Report) Checked {
	return Checked{Errors: r.Errors, Warnings: r.Warnings, Findings: append([]check.Finding{}, r.Findings...)}
}

// Graph is the drawing of a flow, a machine or a notification.
type Graph struct {
	Kind  string      `json:"kind"`
	Name  string      `json:"name"`
	Nodes []GraphNode `json:"nodes" doc:"A parent comes before its children."`
	Edges []GraphEdge `json:"edges"`
	Rows  []RowGraph  `json:"rows,omitempty" doc:"The steps of each row of a machine that has any."`
}

// RowGraph is the drawing of one row's steps.
type RowGraph struct {
	Row   int         `json:"row" doc:"Counted from 1."`
	Nodes []GraphNode `json:"nodes"`
	Edges []GraphEdge `json:"edges"`
}

// GraphNode is a step, a state, or a point that the drawing needs.
type GraphNode diagram.Node

// GraphEdge is a way from one node to another.
type GraphEdge diagram.Edge

func graphOf(g *diagram.Graph) Graph {
	return Graph{
		Kind: g.Kind, Name: g.Name,
		Nodes: each(g.Nodes, func(n diagram.Node) GraphNode { return GraphNode(n) }),
		Edges: each(g.Edges, func(e diagram.Edge) GraphEdge { return GraphEdge(e) }),
		Rows: each(g.Rows, func(row *diagram.Graph) RowGraph {
			steps := graphOf(row)
			return RowGraph{row.Row, steps.Nodes, steps.Edges}
		}),
	}
}

func (s *Server) checkRoutes() {
	const one = Prefix + "/definitions/{kind}/{name}"
	drafts := s.plain(route{pattern: "POST " + Prefix + "/check", needs: auth.Read, id: "checkDefinitions", summary: "Check drafts with the definitions in force, and draw them"},
		s.schemaOf[Checked](), s.checkDefinitions)
	drafts.RequestBody = s.huma.OpenAPI().Paths[Prefix+"/definitions"].Put.RequestBody
	s.typed(route{pattern: "GET " + one + "/graph", needs: auth.Read, id: "getGraph", summary: "Get the graph of a flow, a machine or a notification"}, s.getGraph)
	s.typed(route{pattern: "GET " + one + "/doc", needs: auth.Read, id: "getDesign", summary: "Get the design document of a flow, a machine or a notification"}, s.getDesign)
}

func (s *Server) checkDefinitions(r *http.Request, _ auth.Caller) (any, error) {
	files, err := s.readFiles(r)
	if err != nil {
		return nil, err
	}
	inForce, limits, err := s.Registry.InForce(r.Context())
	if err != nil {
		return nil, err
	}
	report := check.Files(limits, inForce, files...)
	checked := CheckedOf(report)
	checked.Graphs = []Graph{}
	for _, doc := range report.Documents {
		if g := diagram.Of(doc); g != nil {
			checked.Graphs = append(checked.Graphs, graphOf(g))
		}
	}
	return checked, nil
}

// drawable returns a stored version of a kind that has a graph.
func (s *Server) drawable(ctx context.Context, in *definitionInput) (*spec.Document, error) {
	d, err := s.Registry.Get(ctx, in.Kind, in.Name, in.Version)
	switch {
	case err != nil:
		return nil, err
	case d.Deleted:
		return nil, problemf(http.StatusNotFound, "version %d of %s is its deletion", d.Version, d.Ref())
	case d.Kind != "flow" && d.Kind != "machine" && d.Kind != "notification":
		return nil, problemf(http.StatusNotFound, "only a flow, a machine or a notification can be drawn")
	}
	return d.Document()
}

func (s *Server) getGraph(ctx context.Context, in *definitionInput) (Graph, error) {
	doc, err := s.drawable(ctx, in)
	if err != nil {
		return Graph{}, err
	}
	return graphOf(diagram.Of(doc)), nil
}

// Design is a design document.
type Design struct {
	Markdown string `json:"markdown" doc:"Markdown, with diagrams in Mermaid."`
}

func (s *Server) getDesign(ctx context.Context, in *definitionInput) (Design, error) {
	doc, err := s.drawable(ctx, in)
	if err != nil {
		return Design{}, err
	}
	return Design{diagram.Markdown(doc)}, nil
}
