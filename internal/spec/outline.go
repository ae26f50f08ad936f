package spec

import (
	"iter"
	"strings"
)

func (m *Meta) meta() *Meta { return m }

// Meta returns the fields that every kind has, and with them the document's tree.
func (d *Document) Meta() *Meta { return d.Body.(interface{ meta() *Meta }).meta() }

// Span returns where the document's text begins and ends.
func (d *Document) Span() (from, to Pos) {
	s := d.Meta().source
	return s.origin, s.pos(len(s.runes) - 1)
}

// Comment is a YAML comment.
type Comment struct {
	Pos
	// Text follows the #.
	Text string
	// About is the line that the comment ends, or if it stands alone, the next that holds a value.
	About int
}

// Comments returns the document's comments. A # inside a value is not one.
func (d *Document) Comments() []Comment {
	s := d.Meta().source
	valueEnds := map[int]int{}
	for n := range d.Meta().All() {
		if n.Type == StringType && strings.Contains(n.Text, "#") {
			start := n.start
			if n.quote == '|' || n.quote == '>' { // a comment may follow the indicator
				start = s.lineEnd(start)
			}
			valueEnds[start] = n.locate(len(n.Text))
		}
	}
	var comments []Comment
	settled := 0 // the comments before this one know their line
	for i := 0; i < len(s.runes); i++ {
		switch r := s.runes[i]; {
		case r == '#':
			c, end := Comment{Pos: s.pos(i)}, s.lineEnd(i)
			c.Text = strings.TrimSpace(string(s.runes[i+1 : end]))
			if hasContent(string(s.runes[s.lineStart(i):i])) {
				c.About, settled = c.Line, settled+1
			}
			comments, i = append(comments, c), end
		case r > ' ':
			for ; settled < len(comments); settled++ {
				comments[settled].About = s.pos(i).Line
			}
		}
		i = max(i, valueEnds[i]-1)
	}
	return comments
}

// All yields the node and everything in it, keys included.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	more := yield(n)
	for _, item := range n.Items {
		more = more && item.walk(yield)
	}
	for _, f := range n.Fields {
		more = more && yield(f.Key) && f.Value.walk(yield)
	}
	return more
}

// AllSteps yields the steps of a list, each before those inside it.
func AllSteps(steps []Step) iter.Seq[*Step] {
	return func(yield func(*Step) bool) { walkSteps(steps, yield) }
}

func walkSteps(steps []Step, yield func(*Step) bool) bool {
	more := true
	for i := range steps {
		more = more && yield(&steps[i]) && walkSteps(steps[i].Steps, yield)
		for _, branch := range steps[i].Parallel {
			more = more && walkSteps(branch.Value, yield)
		}
	}
	return more
}

// AllStates yields states, each before those inside it.
func AllStates(states []Named[State]) iter.Seq[*Named[State]] {
	return func(yield func(*Named[State]) bool) { walkStates(states, yield) }
}

func walkStates(states []Named[State], yield func(*Named[State]) bool) bool {
	more := true
	for i := range states {
		more = more && yield(&states[i]) && walkStates(states[i].Value.States, yield)
	}
	return more
}

// StepLists returns the document's lists of steps, by row counted from 1. That
// of a flow or a notification's chain is under 0.
func (d *Document) StepLists() [][]Step {
	lists := make([][]Step, 1)
	switch body := d.Body.(type) {
	case *Flow:
		lists[0] = body.Steps
	case *Notification:
		for _, link := range body.Chain {
			if !link.Builtin.Given() {
				lists[0] = append(lists[0], link.Step)
			}
		}
	case *Machine:
		for _, row := range body.Transitions {
			lists = append(lists, row.Steps)
		}
	}
	return lists
}
