package diagram

import (
	"cmp"
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/spec"
)

// notification draws the chain and then the escalations, under the ids that a run's history uses.
func (b *builder) notification(doc *spec.Notification) {
	last := end
	if len(doc.Escalate) > 0 {
		last = "escalate/1"
	}
	links := linksOf(doc)
	idAt := func(i int) string {
		if i == len(links) {
			return last
		}
		return links[i].id
	}
	for i, l := range links {
		if l.step != nil {
			b.step(l.step, place{below: idAt(i + 1), end: last})
			continue
		}
		b.node(Node{ID: l.id, Kind: "link", Label: l.id, Detail: linkText(doc, l.id)}, l.at)
		if l.id == "send" {
			b.ways(doc, idAt(i+1))
		} else {
			b.edge(Edge{From: l.id, To: idAt(i + 1), Kind: "next"}, l.at)
		}
	}
	b.escalations(doc)
	b.frame(doc.On, idAt(0), doc.Name.Node)
}

// link is one link of a chain. Its step is nil if it is built in.
type link struct {
	id   string
	at   *spec.Node
	step *spec.Step
}

func linksOf(doc *spec.Notification) (links []link) {
	for i := range doc.Chain {
		if l := &doc.Chain[i]; l.Builtin.Given() {
			links = append(links, link{id: l.Builtin.Text, at: l.Builtin.Node})
		} else {
			links = append(links, link{l.ID.Text, l.Node, &l.Step})
		}
	}
	if doc.Get("chain") == nil {
		for _, name := range compile.DefaultChain {
			links = append(links, link{id: name, at: cmp.Or(doc.Get(name), doc.Name.Node)})
		}
	}
	return slices.DeleteFunc(links, func(l link) bool {
		return l.step == nil && (l.id == "quiet" || l.id == "limit") && doc.Get(l.id) == nil
	})
}

func linkText(doc *spec.Notification, name string) string {
	switch name {
	case "expiry":
		return prefixed("not after ", doc.Expires.Or(""))
	case "quiet":
		return doc.Quiet.From.Text + " to " + doc.Quiet.To.Text + " " + doc.Quiet.Zone.Text
	case "limit":
		return doc.Limit.Count.Text + " per " + doc.Limit.Per.Text + ", then " + doc.Limit.Over.Text
	case "render":
		return doc.Title.Or("")
	case "route":
		return prefixed("to ", textOf(doc.To.Node))
	}
	return ""
}

// ways draws the channels: all at once, or each as the fallback of the one before.
func (b *builder) ways(doc *spec.Notification, next string) {
	from := Edge{From: "send", Kind: "branch"}
	for _, way := range doc.Channels {
		from.To = "send/" + way.Name.Text
		b.node(Node{ID: from.To, Kind: "channel", Label: way.Name.Text, Parent: "send"}, way.Node)
		b.edge(from, way.Node)
		b.edge(Edge{From: from.To, To: next, Kind: "next"}, way.Node)
		if !doc.Fanout.Or(false) {
			from = Edge{From: from.To, Kind: "error", Label: "error"}
		}
	}
}

func (b *builder) escalations(doc *spec.Notification) {
	wait := func(id, next string, level spec.Escalation) {
		b.node(Node{ID: id, Kind: "wait", Label: "wait " + level.After.Text}, level.Node)
		b.edge(Edge{From: id, To: end, Kind: "next", Label: "acknowledged"}, level.Node)
		b.edge(Edge{From: id, To: next, Kind: "timeout", Label: "no answer"}, level.Node)
	}
	for i, level := range doc.Escalate {
		tell, next := "tell/"+number(i+1), "escalate/"+number(i+2)
		wait("escalate/"+number(i+1), tell, level)
		b.node(Node{ID: tell, Kind: "tell", Label: "tell " + textOf(level.To.Node)}, level.Node)
		if i == len(doc.Escalate)-1 {
			next = "escalate/end"
			wait(next, "unanswered", level)
			b.node(Node{ID: "unanswered", Kind: "fail", Label: "unanswered", Detail: "nobody acknowledged"}, level.Node)
		}
		b.edge(Edge{From: tell, To: next, Kind: "next"}, level.Node)
	}
}
