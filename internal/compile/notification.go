package compile

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

const (
	defaultExpiry = 30 * time.Minute
	// maxEscalations is there because each level has its own copy of the chain.
	maxEscalations = 20
)

var (
	linkScope       = stepScope.With(expr.Receiver)
	wordingScope    = linkScope.With(expr.AckURL)
	escalationScope = KeyScope.With(expr.Steps, expr.Data, expr.Receiver)
	overs           = map[string]program.Over{"drop": program.Drop, "delay": program.Delay, "digest": program.Digest}
)

type notificationCompiler struct {
	*compiler
	doc *spec.Notification
	// shared holds the built-in links that are the same at every level.
	shared map[string]program.Op
	chain  []link
}

func (c *compiler) notification(doc *spec.Notification) *program.Notification {
	n := &notificationCompiler{compiler: c, doc: doc}
	n.shared = n.sharedLinks()
	n.chain = n.links()
	c.unit.keyless = !doc.Key.Given()

	first := c.begin(&program.Flow{Kind: program.NotificationKind})
	in := first.starting(n.triggers(), &doc.Starting)
	out := &program.Notification{Header: c.unit.Header, To: c.receivers(doc.To.Node, KeyScope), Levels: []*program.Flow{first.out}}
	escalations := doc.Escalate
	if len(escalations) > maxEscalations {
		c.Add(escalations[maxEscalations].Pos(), "too-large", fmt.Sprintf("there are %d escalations; the limit is %d", len(escalations), maxEscalations), "tell several people at one level")
		escalations = escalations[:maxEscalations]
	}
	first.escalate(escalations)
	n.lower(first, doc.Channels)

	for i, escalation := range escalations {
		level := c.begin(&program.Flow{Kind: program.NotificationKind, Part: i + 1, Enabled: true, Key: first.out.Key, CancelOn: first.out.CancelOn})
		level.keyed = first.keyed
		ways := escalation.Channels
		if len(ways) == 0 {
			ways = doc.Channels
		}
		n.lower(level, ways)
		out.Levels = append(out.Levels, level.out)
	}
	c.checkReads(in)
	return out
}

func (c *notificationCompiler) triggers() (events []spec.Trigger) {
	for _, trigger := range c.doc.On {
		if trigger.Cron.Given() {
			c.Add(trigger.Cron.Pos(), "misplaced-field", "only events trigger a notification", "schedule a flow with a notify step")
		} else {
			events = append(events, trigger)
		}
	}
	return events
}

func (c *notificationCompiler) sharedLinks() map[string]program.Op {
	doc := c.doc
	render := &program.Render{Title: c.template(doc.Title.Node, wordingScope), Body: c.template(doc.Body.Node, wordingScope)}
	shared := map[string]program.Op{
		expiryLink:    &program.Expiry{After: cmp.Or(c.timeout(doc.Expires, linkScope), fixed(defaultExpiry))},
		blocklistLink: &program.Blocklist{},
		renderLink:    render,
	}
	if doc.Quiet != nil {
		shared[quietLink] = c.quiet(doc.Quiet)
	}
	if limit := doc.Limit; limit != nil {
		shared[limitLink] = &program.Limit{Count: limit.Count.Or(0), Per: c.timeout(limit.Per, linkScope), Over: overs[limit.Over.Text], Wording: render}
	}
	return shared
}

// escalate adds the steps that follow the chain while nobody acknowledges.
func (c *flowCompiler) escalate(levels []spec.Escalation) {
	if len(levels) == 0 {
		return
	}
	next := &c.out.Escalation
	add := func(id string, op program.Op) {
		step := &program.Step{ID: id, Op: op}
		c.out.Steps[id], *next, next = step, step, &step.Next
	}
	var pause *program.Sleep
	for i, level := range levels {
		pause = &program.Sleep{For: c.duration(level.After, linkScope)}
		add(program.EscalationPrefix+strconv.Itoa(i+1), pause)
		add("tell/"+strconv.Itoa(i+1), &program.Tell{Level: i + 1, To: c.receivers(level.To.Node, escalationScope)})
	}
	add(program.EscalationPrefix+"end", pause)
	add("unanswered", &program.Fail{Message: expr.Literal("nobody acknowledged")})
}

func lowerNotify(c *compiler, with arguments, undo *program.Step) program.Op {
	op := &program.Notify{Name: c.fixedName(with, "name"), To: with.fields["to"], Data: orEmpty(with.fields["data"]), Undo: undo}
	if op.Name != "" {
		c.unit.notifications = append(c.unit.notifications, mention{op.Name, with.Get("name").Pos()})
		c.handOver("notification", mention{op.Name, with.Get("name").Pos()}, with.Get("data"), op.Data)
	}
	c.checkReceivers(with.Get("to"))
	return op
}
