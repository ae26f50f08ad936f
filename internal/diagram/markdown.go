package diagram

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/spec"
)

// Markdown writes the design document of the flows, machines and notifications
// among some documents, which must compile.
func Markdown(docs ...*spec.Document) string {
	p := &page{}
	for _, doc := range docs {
		if g := Of(doc); g != nil {
			p.definition(doc, g)
		}
	}
	return strings.TrimPrefix(p.String(), "\n")
}

// page is a document being written. Its methods take plain text, and escape it.
type page struct{ strings.Builder }

func (p *page) heading(level int, text string) {
	fmt.Fprintf(p, "\n%s %s\n", strings.Repeat("#", level), markdown(text))
}

func (p *page) figure(level int, title, diagram string) {
	if diagram != "" {
		p.heading(level, title)
		fmt.Fprintf(p, "\n```mermaid\n%s```\n", diagram)
	}
}

// table writes a section, unless it has no rows, and leaves out the columns that are empty.
func (p *page) table(title string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.heading(2, title)
	var columns []int
	for i := range header {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" }) {
			columns = append(columns, i)
		}
	}
	line := func(cells []string) {
		for _, i := range columns {
			p.WriteString("| " + markdown(cells[i]) + " ")
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
	line(header)
	p.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
	for _, row := range rows {
		line(row)
	}
}

func (p *page) definition(doc *spec.Document, g *Graph) {
	p.heading(1, doc.Kind+" "+doc.Name)
	if description := markdown(doc.Meta().Description.Or("")); description != "" {
		p.WriteString("\n" + description + "\n")
	}
	if machine, ok := doc.Body.(*spec.Machine); ok {
		p.figure(2, "State diagram", stateDiagram(g))
		p.table("Transitions", []string{"Row", "From", "Event", "Guard", "Role", "To", "Sets", "Steps"}, transitions(machine))
		for _, row := range g.Rows {
			p.figure(3, "Steps of row "+number(row.Row)+", on "+texts(machine.Transitions[row.Row-1].Event, ", "), flowChart(row))
		}
	} else {
		p.figure(2, "Flow chart", flowChart(g))
	}
	p.figure(2, "Sequence", sequenceDiagram(doc))
	p.table("Failure branches", []string{"Step", "Timeout", "Attempts", "On error", "On timeout", "Undo"}, failures(doc))
	p.table("Systems touched", []string{"System", "By"}, systems(doc))
	p.table("Idempotency", []string{"What repeats", "Key", "What then happens"}, idempotency(doc))
	p.table("Metrics", []string{"Series", "By", "Meaning"}, metrics(doc))
}
