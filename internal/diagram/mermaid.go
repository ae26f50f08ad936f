package diagram

import (
	"cmp"
	"fmt"
	"strings"
)

// sheet is a Mermaid diagram being written. Its ids are numbers, since a name could be a keyword.
type sheet struct {
	strings.Builder
	ids      map[string]string
	children map[string][]Node
}

func newSheet(g *Graph, header string) *sheet {
	s := &sheet{ids: map[string]string{}, children: map[string][]Node{}}
	for i, n := range g.Nodes {
		s.ids[n.ID], s.children[n.Parent] = "n"+number(i), append(s.children[n.Parent], n)
	}
	s.WriteString(header + "\n")
	return s
}

func (s *sheet) line(format string, args ...any) { fmt.Fprintf(s, "  "+format+"\n", args...) }

// shapes holds the brackets that draw each kind of node. The rest are boxes.
var shapes = map[string]string{
	"start": "([%s])", "end": "([%s])", "hold": "([%s])", "join": "([%s])", "fail": "([%s])", "suppress": "([%s])",
	"trigger": ">%s]", "switch": "{%s}", "parallel": "[[%s]]", "each": "[[%s]]", "call": "[[%s]]",
	"wait": "{{%s}}", "sleep": "{{%s}}", "approve": "{{%s}}",
}

// flowChart draws a graph of steps. The ways of failure are dotted.
func flowChart(g *Graph) string {
	s := newSheet(g, "flowchart TD")
	s.steps("")
	for _, e := range g.Edges {
		arrow := "-->"
		if e.Kind == "error" || e.Kind == "timeout" || e.Kind == "undo" {
			arrow = "-.->"
		}
		if e.Label != "" {
			arrow += `|"` + mermaid(e.Label) + `"|`
		}
		s.line("%s %s %s", s.ids[e.From], arrow, s.ids[e.To])
	}
	return s.String()
}

func (s *sheet) steps(parent string) {
	for _, n := range s.children[parent] {
		id, holds := s.ids[n.ID], len(s.children[n.ID]) > 0
		if holds {
			s.line(`subgraph %sbox [" "]`, id)
		}
		s.line("%s"+cmp.Or(shapes[n.Kind], "[%s]"), id, `"`+mermaid(n.Label, n.Detail, prefixed("if ", n.If))+`"`)
		if holds {
			s.steps(n.ID)
			s.line("end")
		}
	}
}

// stateDiagram draws a machine. The rows between two states share one arrow, and
// those that stay are listed in their state, where a loop would only add clutter.
func stateDiagram(g *Graph) string {
	s := newSheet(g, "stateDiagram-v2")
	s.ids[Start] = "[*]"
	var arrows [][2]string
	labels, initial, stays := map[[2]string][]string{}, map[string]string{}, map[string][]string{}
	for _, e := range g.Edges {
		switch arrow := [2]string{e.From, e.To}; e.Kind {
		case "initial":
			initial[e.From] = e.To
		case "stay":
			stays[e.From] = append(stays[e.From], "↻"+e.Label)
		default:
			if labels[arrow] == nil {
				arrows = append(arrows, arrow)
			}
			labels[arrow] = append(labels[arrow], e.Label)
		}
	}
	s.states("", initial, stays)
	for _, arrow := range arrows {
		s.line("%s --> %s: %s", s.ids[arrow[0]], s.ids[arrow[1]], mermaid(labels[arrow]...))
	}
	s.line("classDef final stroke-width:4px")
	for _, n := range g.Nodes {
		if n.Kind == "final" {
			s.line("class %s final", s.ids[n.ID])
		}
	}
	return s.String()
}

func (s *sheet) states(parent string, initial map[string]string, stays map[string][]string) {
	for _, n := range s.children[parent] {
		id, title := s.ids[n.ID], n.Label
		if n.Kind != "any" && n.Label != n.ID {
			title += " " + n.ID
		}
		switch {
		case n.ID == Start:
		case len(s.children[n.ID]) > 0: // its title has room for one line
			s.line(`state "%s" as %s {`, strings.ReplaceAll(mermaid(join(", ", title, n.Detail)), "<br>", " "), id)
			s.states(n.ID, initial, stays)
			s.line("[*] --> %s", s.ids[initial[n.ID]])
			s.line("}")
		case n.Kind == "final":
			s.line(`state "%s" as %s`, mermaid(append([]string{title, "(final)", n.Detail}, stays[n.ID]...)...), id)
		default:
			s.line(`state "%s" as %s`, mermaid(append([]string{title, n.Detail}, stays[n.ID]...)...), id)
		}
	}
}
