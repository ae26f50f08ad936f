package main

import (
	"errors"
	"strings"
	"testing"

	"baton.example/baton/bench/harness"
)

func rounds(set func(*harness.Result, float64), values ...float64) []harness.Result {
	results := make([]harness.Result, len(values))
	for i, value := range values {
		set(&results[i], value)
	}
	return results
}

func rates(values ...float64) []harness.Result {
	return rounds(func(r *harness.Result, v float64) { r.PerSecond = v }, values...)
}

func latencies(values ...float64) []harness.Result {
	return rounds(func(r *harness.Result, v float64) { r.SerialP50 = v }, values...)
}

func TestLines(t *testing.T) {
	type results = map[job][]harness.Result
	absent := finding{err: errors.New("absent")}
	ours := w1.on(sqlite)
	tests := []struct {
		name, row string
		benchmark benchmark
		want      string
	}{
		{"medians", "w1", benchmark{results: results{ours: rates(9000, 3500, 100), restateW1: rates(900, 1100)}},
			"3,500/s|Restate: 1,000/s|3.50x|≥ 3x: met|≥ 4x: **not met**"},
		{"absent peer", "w1", benchmark{results: results{ours: rates(3500)}, found: map[*need]finding{restateServer: absent}},
			"3,500/s|Restate||≥ 3x|≥ 4x"},
		{"failure in a later round", "w1",
			benchmark{results: results{ours: rates(3500), restateW1: rates(1000)}, failed: map[job]error{ours: errors.New("wrong")}},
			"|Restate: 1,000/s||≥ 3x|≥ 4x"},
		{"best peer, without an optional one", "latency", benchmark{
			results: results{ours: latencies(2), restateW1: latencies(5), dbosW1: latencies(3), riverW1: latencies(9)},
			found:   map[*need]finding{temporalServer: absent},
		}, "2.00 ms|best peer (dbos): 3.00 ms|1.50x lower|≥ 1.5x lower: met|≥ 2x lower: **not met**"},
		{"best peer, without one that might be it", "latency", benchmark{
			results: results{ours: latencies(2), dbosW1: latencies(3), riverW1: latencies(9)},
			found:   map[*need]finding{temporalServer: absent, restateServer: absent},
		}, "2.00 ms|best peer||≥ 1.5x lower|≥ 2x lower"},
		{"upper bound", "disk", benchmark{results: results{ours: {{DiskBytes: 1500}}}},
			"1,500 B|||≤ 2000 B: met|≤ 1000 B: **not met**"},
		{"figure that the driver left out", "disk", benchmark{results: results{ours: rates(3500)}}, "|||≤ 2000 B|≤ 1000 B"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			lines, err := choose([]string{test.row}, []store{sqlite})
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.Join(test.benchmark.lineCells(lines[0])[2:], "|"); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestRowsShareJobs(t *testing.T) {
	lines, err := choose([]string{"w1", "memory", "disk"}, []store{sqlite, postgres})
	if jobs := jobsOf(lines); err != nil || len(jobs) != 3 {
		t.Errorf("want Baton on each store and Restate once, got %v, %v", jobs, err)
	}
	if _, err := choose([]string{"w9"}, []store{sqlite}); err == nil {
		t.Error("an unknown row was accepted")
	}
}
