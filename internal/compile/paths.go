package compile

import (
	"cmp"
	"fmt"
	"slices"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// point is a moment in a run of a flow.
type point struct {
	step *program.Step
	// next holds the ways on while nothing unexpected happens, and mishap the others.
	next, mishap []*point
	// before holds the points that lead here either way, and beforeNext those that do by next.
	before, beforeNext []*point
	// gains and loses say what becomes of the step's output here.
	gains, loses bool
	// rests says that the run pauses or ends here, or may.
	rests bool
	// when says what brings a run here, if that is a choice.
	when string
}

func (p *point) leadsTo(q *point) *point {
	p.next, q.before, q.beforeNext = append(p.next, q), append(q.before, p), append(q.beforeNext, p)
	return q
}

func (p *point) mayLeadTo(points ...*point) {
	for _, q := range points {
		if q != nil {
			p.mishap, q.before = append(p.mishap, q), append(q.before, p)
		}
	}
}

// site is where expressions are worked out: a phase of a step, or with no step the flow's output.
type site struct {
	step  *program.Step
	phase int
}

// The phases of a step. The condition of a switch's nth case is at working+n.
const (
	arriving = iota
	working
)

// paths shows in which orders the steps of a flow can happen. It holds only what
// a run can reach. Branches lie end to end, as all come before whatever follows.
type paths struct {
	all   []*point
	start *point
	at    map[site]*point
	// branch holds the first step of the list that each step is in.
	branch  map[*program.Step]*program.Step
	pending []func()
}

// list is a list of steps: its first, where it ends, and where a failure without an exit goes.
type list struct {
	first      *program.Step
	end, raise *point
	// late holds where the timeouts of the steps around it go.
	late []*point
}

func pathsOf(flow *program.Flow) *paths {
	g := &paths{at: map[site]*point{}, branch: map[*program.Step]*program.Step{}}
	g.start, g.at[site{}] = g.add(point{when: "on the first pass"}), g.add(point{rests: true})
	g.start.leadsTo(g.arrival(flow.Start, list{first: flow.Start, end: g.at[site{}]}))
	for i := 0; i < len(g.pending); i++ {
		g.pending[i]()
	}
	return g
}

func (g *paths) add(p point) *point {
	g.all = append(g.all, &p)
	return &p
}

// arrival returns the point before a step, and sees that the rest of the step is laid out.
func (g *paths) arrival(step *program.Step, in list) *point {
	if step == nil {
		return in.end
	}
	at := site{step, arriving}
	if g.at[at] == nil {
		g.at[at], g.branch[step] = g.add(point{step: step}), in.first
		g.pending = append(g.pending, func() { g.lay(step, in) })
	}
	return g.at[at]
}

func (g *paths) lay(step *program.Step, in list) {
	name := spec.Quote(step.ID)
	work := g.at[site{step, arriving}].leadsTo(g.add(point{step: step}))
	g.at[site{step, working}] = work
	if step.If != nil {
		skipped := g.add(point{step: step, loses: true, when: "when " + name + " is skipped"})
		g.at[site{step, arriving}].leadsTo(skipped).leadsTo(g.arrival(step.Next, in))
	}
	failed := g.exit(step, step.OnError, in, "when "+name+" fails")
	timedOut, late := failed, in.late
	if step.OnTimeout != step.OnError {
		timedOut = g.exit(step, step.OnTimeout, in, "when "+name+" times out")
	}
	work.mayLeadTo(failed, timedOut)
	work.mayLeadTo(late...)
	if step.Timeout != nil {
		late = append(slices.Clip(late), cmp.Or(timedOut, g.add(point{rests: true})))
	}
	finish := func(from *point) *point {
		done := from.leadsTo(g.add(point{step: step, gains: true}))
		done.leadsTo(g.arrival(step.Next, in))
		return done
	}
	switch op := step.Op.(type) {
	case *program.Switch:
		for i, c := range op.Cases {
			g.at[site{step, working + i}] = work
			work.leadsTo(g.add(point{step: step, when: fmt.Sprintf("when %s takes case %d", name, i+1)})).leadsTo(g.arrival(c.To, in))
			if c.When == nil {
				return
			}
			if i < len(op.Cases)-1 {
				work = work.leadsTo(g.add(point{step: step}))
			}
		}
		// This way has no point of its own to blame, as the cases may cover everything.
		work.leadsTo(g.arrival(step.Next, in))
	case *program.Parallel:
		for _, branch := range op.Branches {
			end := g.add(point{step: step})
			work.leadsTo(g.arrival(branch.Start, list{branch.Start, end, failed, late}))
			work = end
		}
		work.mayLeadTo(failed, timedOut) // any branch may have finished by the time another fails
		finish(work)
	case *program.Each:
		end := g.add(point{step: step})
		work.leadsTo(end)
		work.leadsTo(g.arrival(op.Start, list{op.Start, end, failed, late}))
		finish(end)
	case *program.Fail:
		if work.rests = failed == nil; !work.rests {
			work.leadsTo(failed)
		}
	case *program.Suppress:
		work.rests = true
	case *program.Call, *program.Emit, *program.Log, *program.Fire, *program.Notify, *program.Set:
		finish(work)
	default: // a pause, a called flow, or a link of a chain
		work.rests = true
		finish(work)
	}
}

// exit returns where a failure goes, or nil if it ends the run.
func (g *paths) exit(step *program.Step, exit program.Exit, in list, when string) *point {
	switch exit.Kind {
	case program.Hold:
		return g.add(point{step: step, rests: true})
	case program.Jump:
		p := g.add(point{step: step, loses: true, when: when})
		p.leadsTo(g.arrival(exit.To, in))
		return p
	}
	return in.raise
}
