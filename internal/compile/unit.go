package compile

import (
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Unit is one compiled document. It keeps positions, but not the document's tree.
type Unit struct {
	Kind string
	program.Header
	// Program points to the kind's type in package program, such as
	// *program.Flow. For vars it is the map of values.
	Program any
	// Broken says that the document has problems of its own.
	Broken bool

	pos    spec.Pos
	varsAt map[string]spec.Pos // where each var is defined
	lane   string              // of a target
	vars   []read
	schema *input // of an action
	// What it names in other documents.
	calls, notifications, contacts []mention
	uses                           []use
	ways                           []way
	firings                        []firing
	watched                        []mention // by an alert: a definition, and perhaps a state
	outlets                        []outlet
	handovers                      []handover
	// Where the values of vars matter.
	varUses   []varUse
	varFields []varField
	// guard is a field of a flow that binds only runs of its own, if it has one.
	guard mention
	// ownOutputs holds the reads by which an undo needs the output of its own call.
	ownOutputs []mention
	// bounds holds the literals and vars against which fields are ordered.
	bounds []bound
	// input is the schema of its payload, or nil.
	input *input
	// restored says that it was accepted once, and is spared the proofs.
	restored bool
	// waits tells of a wait step, and pauses of a sleep, wait or approve.
	waits, pauses bool
	// keyless says that it starts runs without a key, which no event can find.
	keyless bool
	// anyVar says that it reads vars as a whole, or by a name that it works out.
	anyVar bool
}

// mention is a name that another document must define.
type mention struct {
	name string
	pos  spec.Pos
}

// read is a use of a root, checked once all that it may refer to is known.
type read struct {
	expr.Read
	pos spec.Pos
}

// Pos returns where the unit's name stands.
func (u *Unit) Pos() spec.Pos { return u.pos }

// Listens lists what the unit's runs listen for.
func (u *Unit) Listens() []program.Listen {
	switch p := u.Program.(type) {
	case *program.Flow:
		return p.Listens
	case *program.Notification:
		return p.Levels[0].Listens
	}
	return nil
}

// AnyVar stands, among the vars that a unit uses, for those that only a run can name.
const AnyVar = ""

// Uses lists the vars that the unit reads and the flows that it calls.
func (u *Unit) Uses() (vars, flows []string) {
	for _, r := range u.vars {
		vars = append(vars, r.Path[0])
	}
	if u.anyVar {
		vars = append(vars, AnyVar)
	}
	for _, call := range u.calls {
		flows = append(flows, call.name)
	}
	return vars, flows
}

// TakenLate reports whether a run takes definitions of a kind as they are when it
// gets to them, and not as they were when it began.
func TakenLate(kind string) bool { return needs[kind] != nil }

// Needs reports whether the unit names a definition, of a kind that is taken late.
func (u *Unit) Needs(kind, name string) bool { return needs[kind](u, name) }

var needs = map[string]func(u *Unit, name string) bool{
	"notification": func(u *Unit, name string) bool {
		return slices.ContainsFunc(u.notifications, func(m mention) bool { return m.name == name })
	},
	"contact": func(u *Unit, name string) bool {
		return slices.ContainsFunc(u.contacts, func(m mention) bool { return m.name == name })
	},
	"channel": func(u *Unit, name string) bool {
		return name != program.Inbox && slices.ContainsFunc(u.ways, func(w way) bool { return w.channel.name == name })
	},
	"machine": func(u *Unit, name string) bool {
		return slices.ContainsFunc(u.firings, func(f firing) bool { return f.machine.name == name })
	},
	"broker": func(u *Unit, name string) bool {
		return slices.ContainsFunc(u.outlets, func(o outlet) bool { return o.broker == name })
	},
	"action": func(u *Unit, name string) bool {
		return slices.ContainsFunc(u.uses, func(x use) bool { return x.name == name })
	},
}

// Assemble gathers units into a catalog. The caller sets its revisions and
// Retired, and indexes it.
func Assemble(units []*Unit) *program.Catalog {
	catalog := &program.Catalog{
		Flows:         byName[program.Flow](units),
		Machines:      byName[program.Machine](units),
		Notifications: byName[program.Notification](units),
		Channels:      byName[program.Channel](units),
		Contacts:      byName[program.Contact](units),
		Brokers:       byName[program.Broker](units),
		Hooks:         byName[program.Hook](units),
		Actions:       byName[program.Action](units),
		Alerts:        byName[program.Alert](units),
		Targets:       map[string]*program.Target{},
		Vars:          map[string]any{},
	}
	for _, u := range units {
		switch p := u.Program.(type) {
		case *program.Target:
			catalog.Targets[u.lane] = p
			if host := strings.TrimPrefix(u.lane, "http:"); loneSecret.MatchString(host) { // It may be a database's URL.
				catalog.Targets[sqlLane(host)] = p
			}
		case map[string]any:
			maps.Copy(catalog.Vars, p)
		}
	}
	return catalog
}

func byName[P any](units []*Unit) map[string]*P {
	programs := map[string]*P{}
	for _, u := range units {
		if p, ok := u.Program.(*P); ok {
			programs[u.Name] = p
		}
	}
	return programs
}
