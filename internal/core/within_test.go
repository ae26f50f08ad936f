package core

import (
	"strings"
	"testing"
)

func TestFromWithinGoesByTheSourceAlone(t *testing.T) {
	for _, id := range []string{"", "1", Source, ID(1).String(), strings.Repeat("x", 200)} {
		for _, source := range []string{Source, "", "api", "not-" + Source} {
			if run := (Run{Event: EventKey(source, id).Name}); run.FromWithin() != (source == Source) {
				t.Errorf("source %q, id %q: got %t", source, id, run.FromWithin())
			}
		}
	}
}
