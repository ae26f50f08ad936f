// Package sim runs the core over a map and a virtual clock. It makes no calls:
// they wait in Calls until someone answers them.
package sim

import (
	"bytes"
	"context"
	"slices"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

// node stands for the one node of a simulation.
const node core.ID = 1

// Sim is a whole Baton in memory.
type Sim struct {
	Now    core.Time
	Limits core.Limits
	// Records holds all that has been written.
	Records map[core.Key]core.Record
	// Calls are in flight, oldest first.
	Calls []core.Call
	// Observe, if set, sees each change after it is stored.
	Observe func(core.Change)
	// Hide, if set, is asked once about each record that a message reads. One that
	// it hides is not known until the core has asked for it, as with a cold cache.
	Hide func(core.Key) bool
	// Dial, if set, takes each call in place of Calls. It may answer only through At.
	Dial func(core.Call)
	// Seed, if set, is told of a read of a record that is absent, and may Put it.
	Seed func(core.Key)
	// IDOffset keeps the ids made here apart from those that a server made in the same millisecond.
	IDOffset core.ID
	// Err, once set, halts the simulation. See Bound.
	Err error

	catalogs []*program.Catalog
	// tasks leaves out the leases of calls: here a call is never lost unless Crash says so.
	tasks     map[core.Key][]*alarm
	agenda    agenda
	serial    int
	advancing bool
	lastID    core.ID

	ctx               context.Context
	weight, maxWeight int
}

// New returns an empty simulation, to be given a catalog with Install.
func New(now time.Time) *Sim {
	return &Sim{
		Now: core.TimeOf(now), Limits: core.DefaultLimits(),
		Records: map[core.Key]core.Record{}, tasks: map[core.Key][]*alarm{},
	}
}

// Install puts a catalog in force. Its revision must be later than the last one's.
func (s *Sim) Install(catalog *program.Catalog) {
	s.catalogs = append(s.catalogs, catalog)
	var scheduled []string
	for name, flow := range catalog.Flows {
		if len(flow.Crons) > 0 {
			scheduled = append(scheduled, name)
		}
	}
	slices.Sort(scheduled)
	for _, name := range scheduled {
		s.apply(core.Arm{Flow: name})
	}
}

// Get implements core.View.
func (s *Sim) Get(key core.Key) (core.Record, bool) {
	if key.Table != core.Programs {
		if s.Seed != nil && s.Records[key] == nil {
			s.Seed(key)
		}
		return s.Records[key], true
	}
	for _, catalog := range slices.Backward(s.catalogs) {
		if catalog.Revision <= key.N {
			return &core.Pinned{Catalog: catalog}, true
		}
	}
	return &core.Pinned{Catalog: &program.Catalog{}}, true
}

// Do applies a message, and then all that is due without time passing.
func (s *Sim) Do(message core.Message) (reply any, err error) {
	change := s.apply(message)
	s.Advance(0)
	if change.Err != nil {
		return nil, change.Err
	}
	return change.Reply, nil
}

// Answer ends a call in flight, with JSON output or a failure or both.
func (s *Sim) Answer(call core.Call, output []byte, failure *core.Failure) {
	s.Calls = slices.DeleteFunc(s.Calls, func(c core.Call) bool { return c.Token == call.Token })
	s.apply(core.Result{Run: call.Run, Thread: call.Thread, Token: call.Token, Output: output, Failure: failure})
	s.Advance(0)
}

// Crash loses the calls in flight, lets time pass with nothing running, and starts again.
func (s *Sim) Crash(downtime time.Duration) {
	lost := s.Calls
	s.Calls, s.Now = nil, s.Now.Add(downtime)
	var runs []core.ID
	for _, call := range lost {
		runs = append(runs, call.Run)
	}
	slices.Sort(runs)
	for _, run := range slices.Compact(runs) {
		s.apply(core.Wake{Task: core.Task{Lane: core.NodeLane(node), Owner: core.RunKey(run)}, Abandon: true})
	}
	s.Advance(0)
}

// Sweep does a server's round of retention, over the runs and events that have reached its age.
func (s *Sim) Sweep() {
	to := core.FirstID(s.Now.Add(-s.Limits.Retain))
	for _, table := range []core.Table{core.Runs, core.Events} {
		sweep := core.Sweep{Table: table, To: to}
		if cursor, ok := s.Records[core.CursorKey(table)].(*core.Cursor); ok {
			sweep.From = cursor.At
		}
		for key, record := range s.Records {
			id := key.ID
			if event, ok := record.(*core.Event); ok {
				id = event.Seq
			}
			if key.Table == table && sweep.From < id && id <= to {
				sweep.Keys = append(sweep.Keys, key)
			}
		}
		slices.SortFunc(sweep.Keys, func(a, b core.Key) int { return bytes.Compare(a.Bytes(), b.Bytes()) })
		s.apply(sweep)
	}
	s.Advance(0)
}

// Entity returns an entity, or nil.
func (s *Sim) Entity(machine, key string) *core.Entity {
	entity, _ := s.Records[core.EntityKey(machine, key)].(*core.Entity)
	return entity
}

// Run returns a run, or nil.
func (s *Sim) Run(id core.ID) *core.Run {
	run, _ := s.Records[core.RunKey(id)].(*core.Run)
	return run
}

func (s *Sim) apply(message core.Message) core.Change {
	if s.halted() {
		return core.Change{Err: &core.Refusal{Kind: core.Invalid, Message: s.Err.Error()}}
	}
	world := core.World{
		Catalog: s.catalogs[len(s.catalogs)-1], Limits: &s.Limits, View: s,
		Now: s.Now, LastID: max(s.lastID, core.FirstID(s.Now)+s.IDOffset),
	}
	cold := coldView{Sim: s}
	if s.Hide != nil {
		cold.hidden = map[core.Key]bool{}
		world.View = cold
	}
	change := core.Apply(world, message)
	for ; change.Needs != nil; change = core.Apply(world, message) {
		for _, key := range change.Needs {
			cold.hidden[key] = false
		}
	}
	s.lastID = change.LastID
	for _, offer := range change.Offers {
		s.lastID++
		s.Calls = append(s.Calls, offer.Claim(node, s.lastID))
	}
	for _, write := range change.Writes {
		s.Put(write.Key, write.Record)
	}
	if s.Observe != nil {
		s.Observe(change)
	}
	if s.Dial != nil {
		for _, call := range s.Calls {
			s.Dial(call)
		}
		s.Calls = nil
	}
	return change
}

// Put stores a record with its timers, or with nil deletes it.
func (s *Sim) Put(key core.Key, record core.Record) {
	s.weight += weigh(record) - weigh(s.Records[key])
	s.reschedule(key, record)
	if record == nil {
		delete(s.Records, key)
	} else {
		s.Records[key] = record
	}
}

// coldView is the simulation as one message sees it, less what Hide hides.
type coldView struct {
	*Sim
	hidden map[core.Key]bool
}

func (v coldView) Get(key core.Key) (core.Record, bool) {
	if _, asked := v.hidden[key]; !asked {
		v.hidden[key] = v.Hide(key)
	}
	if v.hidden[key] {
		return nil, false
	}
	return v.Sim.Get(key)
}

// History returns the pages of a run or an entity.
func (s *Sim) History(owner core.ID) (pages []*core.Page) {
	for n := int64(1); s.Records[core.PageKey(owner, n)] != nil; n++ {
		pages = append(pages, s.Records[core.PageKey(owner, n)].(*core.Page))
	}
	return pages
}

// Thread returns the thread that is making a call.
func (s *Sim) Thread(call core.Call) *core.Thread {
	for _, t := range s.Run(call.Run).Threads {
		if t.ID == call.Thread {
			return t
		}
	}
	return nil
}

// Request returns the entry that holds the request of a call in flight.
func (s *Sim) Request(call core.Call) (*core.Entry, core.Time) {
	ref := s.Thread(call).Call.Request
	page := s.Records[core.PageKey(call.Run, ref.Page)].(*core.Page)
	return page.Entries[ref.Index], page.At
}
