package compile

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// The built-in links. Each one's name is also the id of its step.
const (
	expiryLink    = "expiry"
	blocklistLink = "blocklist"
	quietLink     = "quiet"
	limitLink     = "limit"
	renderLink    = "render"
	routeLink     = "route"
	sendLink      = "send"
)

// DefaultChain is what a notification passes, in order, unless it has a chain of
// its own. The limit follows the links that may stop or hold a message, so that
// it counts only those that are about to go out.
var DefaultChain = []string{expiryLink, blocklistLink, quietLink, limitLink, renderLink, routeLink, sendLink}

// link is one link of a chain. Its step is nil if it is built in.
type link struct {
	id   string
	pos  spec.Pos
	step *spec.Step
}

// links returns the notification's chain, without the links that it does not configure.
func (c *notificationCompiler) links() []link {
	var chain []link
	if given := c.doc.Get("chain"); given != nil {
		chain = c.ownLinks()
		if len(chain) == len(c.doc.Chain) { // or a misspelled link would be missed as well
			c.checkOrder(chain, given.Pos())
		}
	} else {
		for _, name := range DefaultChain {
			chain = append(chain, link{id: name, pos: c.unit.pos})
		}
	}
	return slices.DeleteFunc(chain, func(l link) bool {
		return l.step == nil && (l.id == quietLink || l.id == limitLink) && c.shared[l.id] == nil
	})
}

func (c *notificationCompiler) ownLinks() (chain []link) {
	for i := range c.doc.Chain {
		switch doc := &c.doc.Chain[i]; {
		case !doc.Builtin.Given():
			chain = append(chain, link{doc.ID.Text, doc.ID.Pos(), &doc.Step})
		case slices.Contains(DefaultChain, doc.Builtin.Text):
			chain = append(chain, link{id: doc.Builtin.Text, pos: doc.Pos()})
		default:
			c.Unknown(doc.Pos(), "link", doc.Builtin.Text, slices.Values(DefaultChain))
		}
	}
	return chain
}

func (c *notificationCompiler) checkOrder(chain []link, at spec.Pos) {
	index := func(name string) int {
		return slices.IndexFunc(chain, func(l link) bool { return l.step == nil && l.id == name })
	}
	for field, name := range map[string]string{"expires": expiryLink, "quiet": quietLink, "limit": limitLink} {
		if setting := c.doc.Get(field); setting != nil && index(name) < 0 {
			c.Add(setting.Pos(), "chain", fmt.Sprintf("%s has no effect, as the chain has no %s link", field, name), "add the link, or remove this")
		}
	}
	for _, name := range []string{renderLink, routeLink, sendLink} {
		if index(name) < 0 {
			c.Add(at, "chain", "the chain has no "+name+" link", "every chain needs render and route, and then send")
		}
	}
	if limit, render := index(limitLink), index(renderLink); c.doc.Limit != nil && overs[c.doc.Limit.Over.Text] == program.Digest && render >= 0 && limit > render {
		c.Add(chain[limit].pos, "chain", "a digest is made of the bodies that limit has held, so limit must come before render", "move it up")
	}
}

// lower gives one level its steps. Where the chain ends, the level's escalation begins, if it has one.
func (c *notificationCompiler) lower(f *flowCompiler, ways []spec.Way) {
	at := place{scope: linkScope, siblings: map[string]*program.Step{}, end: f.out.Escalation}
	steps := make([]*program.Step, len(c.chain), len(c.chain)+1)
	for i, l := range c.chain {
		steps[i] = f.declare(l.id, l.pos, at)
	}
	steps = append(steps, at.end)
	for i, l := range c.chain {
		step := steps[i]
		switch step.Next = steps[i+1]; {
		case l.step != nil:
			f.step(l.step, step, at)
		case l.id == routeLink:
			route := &program.Route{}
			for _, way := range ways {
				route.Channels = append(route.Channels, way.Name.Text)
			}
			step.Op = route
		case l.id == sendLink:
			step.Op = &program.Send{Fanout: c.doc.Fanout.Or(false), Ways: f.ways(ways, step)}
		default:
			step.Op = c.shared[l.id]
		}
	}
	f.out.Start = steps[0]
	f.checkStepReads()
	if send := slices.IndexFunc(c.chain, func(l link) bool { return l.step == nil && l.id == sendLink }); send >= 0 {
		for _, name := range []string{renderLink, routeLink} {
			if needed := at.siblings[name]; needed != nil && reachedWithout(needed, steps[0])[steps[send]] {
				c.Add(c.chain[send].pos, "chain", "send can be reached without passing "+name, "put "+name+" before it, and let no edge skip that")
			}
		}
	}
}

// reachedWithout returns the steps that edges lead to from the first, without passing one.
func reachedWithout(barred, first *program.Step) map[*program.Step]bool {
	return program.Reach(func(step *program.Step) []*program.Step {
		if step == nil || step == barred {
			return nil
		}
		onward := []*program.Step{step.Next, step.OnError.To, step.OnTimeout.To}
		if op, ok := step.Op.(*program.Switch); ok {
			for _, entry := range op.Cases {
				onward = append(onward, entry.To)
			}
		}
		return onward
	}, first)
}
