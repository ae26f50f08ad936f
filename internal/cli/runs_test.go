package cli

import "testing"

func TestHistoryShowsHowLongAStepTook(t *testing.T) {
	s := served(t)
	s.prints("saved", "apply", s.write("nap.yaml", "{kind: flow, name: nap, on: [{event: nap}], steps: [{id: doze, sleep: 5ms}]}"))
	s.prints(`TOOK.* [\d.]+m?s +doze +succeeded`, "send", "nap", "--wait")
}
