package main

import "testing"

func TestTheHeapGrowsWithTheLoadUpToABound(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name                    string
		live, steady, allocated uint64
		want                    int
	}{
		{"before the first collection", 0, 0, 0, 100},
		{"quiet", 8 * mib, 8 * mib, mib, 100},
		{"busy", 8 * mib, 8 * mib, 10 * mib, 240},
		{"flat out", 8 * mib, 8 * mib, 500 * mib, 600},
		{"flat out in a burst", 40 * mib, 8 * mib, 500 * mib, 120},
		{"flat out with a large catalog", 64 * mib, 64 * mib, 500 * mib, 300},
		{"flat out with a huge catalog", 320 * mib, 320 * mib, 500 * mib, 100},
	} {
		if got := gcPercent(c.live, c.steady, c.allocated); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
