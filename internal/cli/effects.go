package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"baton.example/baton/internal/api"
)

// tally is what became of many events.
type tally struct {
	events, duplicates, runs int
	// missed holds those that became dead letters.
	missed []api.Accepted
}

func (t *tally) add(accepted []api.Accepted) {
	for _, event := range accepted {
		if t.events++; event.Duplicate {
			t.duplicates++
		} else {
			t.runs += len(event.Runs)
		}
		if len(event.DeadLetters) > 0 {
			t.missed = append(t.missed, event)
		}
	}
}

// printTally writes a line for all the events, and one for each dead letter.
func (a *app) printTally(t tally) {
	line := fmt.Sprintf("Sent %s (%s)", count(t.events, "event"), count(t.duplicates, "duplicate"))
	if t.runs > 0 {
		line += ", which started " + count(t.runs, "run")
	}
	a.printf("%s", line)
	for _, event := range t.missed {
		a.printDeeds(event, lettersOf(event))
	}
}

// printEvent says what the answer to an event tells, and any more that is known.
func (a *app) printEvent(event api.Accepted, more ...string) {
	var deeds []string
	switch started := "started " + count(len(event.Runs), "run") + ": " + strings.Join(event.Runs, " "); {
	case event.Duplicate && len(event.Runs) > 0:
		deeds = []string{"is a duplicate; the first time, it " + started}
	case event.Duplicate:
		deeds = []string{"is a duplicate, and changed nothing"}
	case len(event.Runs) > 0:
		deeds = []string{started}
	}
	if deeds = append(append(deeds, more...), lettersOf(event)...); len(deeds) == 0 {
		deeds = []string{"is stored, but no flow, machine or notification took it"}
	}
	a.printDeeds(event, deeds)
}

func (a *app) printDeeds(event api.Accepted, deeds []string) {
	for _, deed := range deeds {
		a.printf("%s", escape("Event "+event.ID+" "+deed, ""))
	}
}

func lettersOf(event api.Accepted) (deeds []string) {
	for _, letter := range event.DeadLetters {
		deeds = append(deeds, fmt.Sprintf("became dead letter %s: %s", letter.ID, letter.Reason))
	}
	return deeds
}

// printEffects also asks what the event did to entities and live runs, of which its answer says nothing.
func (a *app) printEffects(ctx context.Context, event api.Accepted, source string) {
	if event.Duplicate {
		a.printEvent(event)
		return
	}
	effects, err := a.call[api.Effects](ctx, get(api.Path("events", event.ID), url.Values{"source": {cmp.Or(source, "api")}}))
	if err != nil && len(event.Runs) == 0 {
		a.printEvent(event, "is stored")
		a.notef("What it did to entities and waiting runs cannot be shown: %v", err)
		return
	}
	a.printEvent(event, deedsOf(effects)...)
}

func deedsOf(effects api.Effects) (deeds []string) {
	add := func(format string, args ...any) { deeds = append(deeds, fmt.Sprintf(format, args...)) }
	for _, m := range effects.Moves {
		switch {
		case m.Outcome != "moved": // It is held, or a dead letter.
		case m.From == "":
			add("created %s %s in %s", m.Machine, m.Key, m.To)
		case m.From == m.To:
			add("was taken by %s %s, which stays in %s", m.Machine, m.Key, m.To)
		default:
			add("moved %s %s from %s to %s", m.Machine, m.Key, m.From, m.To)
		}
	}
	for _, entity := range effects.HeldBy {
		add("is held until %s %s can take it", entity.Machine, entity.Key)
	}
	for _, run := range effects.Reached {
		add("reached run %s of %s, which is now %s", run.ID, run.Name, run.Status)
	}
	if len(effects.Reached) == 0 && len(effects.KeptFor) > 0 {
		add("is kept for a wait with the key %s", strings.Join(effects.KeptFor, " or "))
	}
	if effects.More {
		add("did more than is shown")
	}
	return deeds
}
