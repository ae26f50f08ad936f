package core_test

import (
	"strings"
	"testing"
	"time"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/sim"
)

func TestAFlowThatEmitsItsOwnTriggerTwiceComesToAnEnd(t *testing.T) {
	catalog, err := compile.Sources(`{kind: flow, name: fan, on: [{event: fan}], steps: [
		{id: a, do: emit, with: {type: fan}}, {id: b, do: emit, with: {type: fan}}]}`)
	if err != nil {
		t.Fatal(err)
	}
	s := sim.New(epoch)
	s.Install(catalog)
	if _, err := s.Do(core.Publish{Event: core.Event{Source: "test", Type: "fan"}}); err != nil {
		t.Fatal(err)
	}
	s.Advance(2 * time.Hour)
	runs, stopped := 0, 0
	for key, record := range s.Records {
		if run, ok := record.(*core.Run); ok {
			if runs++; strings.Contains(run.Reason, "in a cycle") {
				stopped++
			}
		} else if key.Table.IsCell() {
			t.Errorf("a cell is left behind: %+v", key)
		}
	}
	if runs > 10_100 || stopped == 0 {
		t.Errorf("%d runs began, and %d were stopped as a cycle", runs, stopped)
	}
}
