package harness

import "testing"

func TestSinkChecksCalls(t *testing.T) {
	tests := []struct {
		name  string
		calls Calls
		steps []int
		right bool
	}{
		{"in order", Calls{}, []int{1, 2, 3}, true},
		{"one missing", Calls{}, []int{1, 2}, false},
		{"one repeated", Calls{}, []int{1, 2, 2, 3}, false},
		{"out of order", Calls{}, []int{2, 1, 3}, false},
		{"one too many", Calls{Count: 1}, []int{1, 2}, false},
		{"branches", Calls{AnyOrder: true}, []int{3, 1, 2}, true},
		{"a branch repeated", Calls{AnyOrder: true}, []int{3, 1, 3, 2}, false},
	}
	for _, test := range tests {
		sink := &Sink{seen: map[string]uint64{}}
		sink.Require(test.calls)
		for _, step := range test.steps {
			sink.record(Call{"run", step})
		}
		if err := sink.Verify(1); (err == nil) != test.right {
			t.Errorf("%s: got %v", test.name, err)
		}
	}
}
