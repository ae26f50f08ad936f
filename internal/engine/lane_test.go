package engine

import (
	"testing"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

const someTime = core.Time(1_800_000_000_000)

func limitedLane() (*lanes, *lane) {
	ls := &lanes{byName: map[string]*lane{}}
	ls.follow(&program.Catalog{Targets: map[string]*program.Target{"shop": {PerSecond: 1}}}, someTime)
	return ls, ls.get("shop")
}

func TestAConflictSpendsNoRate(t *testing.T) {
	_, l := limitedLane()
	for attempt := range maxConflicts {
		if !l.enter(someTime, true, false) {
			t.Fatalf("there is no room after %d conflicts", attempt)
		}
		b := &batch{world: core.World{Now: someTime}, claims: []*claim{{lane: l}}}
		b.abandon(ErrConflict)
	}
	if room := l.room(someTime); room != 1 {
		t.Fatalf("there is room for %d calls, want 1", room)
	}
}

func TestASaveDoesNotRefillTheRate(t *testing.T) {
	ls, l := limitedLane()
	l.enter(someTime, true, false)
	ls.follow(&program.Catalog{Targets: map[string]*program.Target{"shop": {PerSecond: 1, Concurrency: 5}}}, someTime)
	if room, limit := l.room(someTime), l.limit(); room != 0 || limit != 5 {
		t.Fatalf("there is room for %d of %d calls, want 0 of 5", room, limit)
	}
}

func TestALaneGoesOnWhenTheClockIsSetBack(t *testing.T) {
	for name, stall := range map[string]func(*lane){
		"rate": func(l *lane) { l.enter(someTime, true, false) },
		"breaker": func(l *lane) {
			for range tripAfter {
				l.observe(false, 0, someTime)
			}
		},
	} {
		ls, l := limitedLane()
		stall(l)
		earlier := someTime.Add(-time.Hour)
		ls.follow(ls.catalog, earlier)
		if now, soon := l.room(earlier), l.room(earlier.Add(time.Second)); now != 0 || soon != 1 {
			t.Errorf("%s: there is room for %d calls at once and %d a second later, want 0 and 1", name, now, soon)
		}
	}
}
