package compile

import (
	"regexp"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/spec"
)

// These slips of a Chinese input method would compile, to a rule that never
// fires or to a message with an expression left in it.
var (
	wideTopic = regexp.MustCompile(`[。．＊＃、]`)
	// An input method types ￥ for $, but ￥ is money too, so it counts only before a field.
	wideOpening = regexp.MustCompile(`\$｛|＄[{｛]|￥[{｛] *[a-z]+\.`)
)

func (c *compiler) checkTopicTyping(n *spec.Node) {
	if at := wideTopic.FindStringIndex(n.Or("")); at != nil {
		c.Add(n.Pos(), "typing", spec.Quote(n.Text)+" has the full-width "+n.Text[at[0]:at[1]], "write . * and # in ASCII, and several event types as [a, b]")
	}
	if err := core.CheckType(n.Or("")); err != nil && !c.unit.restored {
		c.Add(n.Pos(), "event-type", err.Error(), "")
	}
}

func (c *compiler) checkTemplateTyping(n *spec.Node) {
	if at := wideOpening.FindStringIndex(n.Text); at != nil {
		c.Add(n.PosAt(at[0]), "typing", "a full-width character keeps this from being an expression", "write ${ and } in ASCII")
	}
}

func (c *compiler) checkNumberTyping(doc *spec.Document) {
	root, ok := doc.Body.(interface{ SplitNumbers() []*spec.Node })
	if !ok || c.unit.restored {
		return
	}
	for _, tail := range root.SplitNumbers() {
		c.Add(tail.Pos(), "typing", "inside { } or [ ] a comma ends the value, so "+spec.Quote(tail.Text)+" is cut off the number before it",
			"write the number without commas, or put it in quotes; between two items, put a space after the comma")
	}
}
