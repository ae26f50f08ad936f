// Package diagram draws definitions. It makes one graph of a flow, a notification
// or a machine, which the API serves as it is, and from which Markdown writes a
// design document.
//
// It works on documents rather than programs, so that a draft with mistakes can
// still be drawn, and every part knows its line.
package diagram

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Graph is a definition, or the steps of one row of a machine.
type Graph struct {
	Kind, Name string
	// Row counts from 1, and is 0 for a whole definition.
	Row int
	// Nodes lists a parent before its children.
	Nodes []Node
	Edges []Edge
	// Rows holds a graph for each row that has steps.
	Rows []*Graph
}

// Node is a step, a state, or a point that the drawing needs.
type Node struct {
	ID     string `json:"id" doc:"A step's id or a state's name. Every other id holds a slash."`
	Kind   string `json:"kind" doc:"start, trigger, end, hold, join, undo, any, state, final, link, channel, tell, or a step's type: do, switch, set, sleep, wait, approve, parallel, each, call, fail, suppress, or step if it has none."`
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty" doc:"What the step does, or the state's timers."`
	If     string `json:"if,omitempty" doc:"The condition of a step or a trigger."`
	Parent string `json:"parent,omitempty" doc:"The id of the step or state that holds it."`
	Line   int    `json:"line"`
}

// Edge is a way from one node to another.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Kind  string `json:"kind" doc:"Between steps: next, case, skip, branch, error, timeout or undo. Between states: transition, timeout, stay or initial."`
	Label string `json:"label,omitempty"`
	Row   int    `json:"row,omitempty" doc:"The machine's row, counted from 1."`
	Line  int    `json:"line"`
}

// The nodes that no document names. A name cannot hold a slash.
const (
	Start    = "/start"
	end      = "/end"
	hold     = "/hold"
	anyState = "/any"
)

// Of returns the graph of a document, or nil if its kind has none.
func Of(doc *spec.Document) *Graph {
	b := newBuilder(doc, 0)
	switch body := doc.Body.(type) {
	case *spec.Flow:
		b.flow(body)
	case *spec.Notification:
		b.notification(body)
	case *spec.Machine:
		b.machine(doc, body)
	default:
		return nil
	}
	return b.finish()
}

type builder struct {
	*Graph
	known map[string]bool
}

func newBuilder(doc *spec.Document, row int) *builder {
	return &builder{&Graph{Kind: doc.Kind, Name: doc.Name, Row: row}, map[string]bool{}}
}

// node adds a node, unless one has its id.
func (b *builder) node(n Node, at *spec.Node) {
	if !b.known[n.ID] {
		n.Line, b.known[n.ID] = at.Pos().Line, true
		b.Nodes = append(b.Nodes, n)
	}
}

func (b *builder) edge(e Edge, at *spec.Node) {
	e.Line = at.Pos().Line
	b.Edges = append(b.Edges, e)
}

// finish drops the edges to names that a draft does not define.
func (b *builder) finish() *Graph {
	b.Edges = slices.DeleteFunc(b.Edges, func(e Edge) bool { return !b.known[e.From] || !b.known[e.To] })
	return b.Graph
}

// Reachable returns the ids of the nodes to which edges lead from the start.
func (g *Graph) Reachable() map[string]bool {
	onward := program.Graph[string]{}
	for _, e := range g.Edges {
		onward.Add(e.From, e.To)
	}
	return onward.Reach(Start)
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// prefixed puts a prefix before a text that is not empty.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// textOf spells a value as it was written, on one line.
func textOf(n *spec.Node) string {
	if n == nil {
		return ""
	}
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, textOf(item))
	}
	for _, f := range n.Fields {
		parts = append(parts, f.Key.Text+": "+textOf(f.Value))
	}
	return strings.TrimSpace(n.Text) + strings.Join(parts, ", ")
}

func number(n int) string { return strconv.Itoa(n) }

// withoutCredentials drops the parts of a URL that may hold a password or a
// token, as a design document is passed around.
func withoutCredentials(url string) string {
	return credentials.ReplaceAllString(url, "$1$2")
}

var credentials = regexp.MustCompile(`(://)[^/]*@|(\$\{[^}]*\})|\?.*`)
