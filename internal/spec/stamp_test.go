package spec_test

import (
	"testing"

	"baton.example/baton/internal/spec"
)

func TestRestampMovesOnlyTheStampsThatItIsGiven(t *testing.T) {
	text := func(first, second int64) string {
		return "kind: flow\r\n" + spec.Stamp("flow", "a@1", first) + "\r\n---\n" + spec.Stamp("vars", "a@1", 7) + "\n" + spec.Stamp("flow", "a", second)
	}
	got := spec.Restamp(text(1, 2), map[[2]string]int64{{"flow", "a@1"}: 10, {"flow", "a"}: 3, {"flow", "b"}: 4})
	if want := text(10, 3); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
