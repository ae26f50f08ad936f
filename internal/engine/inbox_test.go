package engine

import (
	"slices"
	"testing"
)

func TestCallersThatWaitSettleIntoEvenBatches(t *testing.T) {
	var in inbox
	arrive := func(callers int) {
		for range callers {
			if err := in.addRequest(&job{}); err != nil {
				t.Fatal(err)
			}
		}
	}
	// One caller is ahead of the other 63. Each comes back while the batch after its own commits.
	var sizes []int
	arrive(1)
	for answered := 63; len(sizes) < 5; {
		taken := len(in.take().requests)
		arrive(answered)
		sizes, answered = append(sizes, taken), taken
	}
	if want := []int{1, 32, 32, 32, 32}; !slices.Equal(sizes, want) {
		t.Errorf("the batches have %v requests, want %v", sizes, want)
	}
}
