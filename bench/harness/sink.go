package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// CallSink makes one W1 call from the app.
func CallSink(ctx context.Context, call Call) error {
	return Post(ctx, sinkURL, "", call, nil)
}

// Calls says how each run calls the sink. The zero value is W1.
type Calls struct {
	// Count is the number of calls. The default is Steps.
	Count int
	// AnyOrder lets them overtake each other.
	AnyOrder bool
	// Unnumbered is for runs of one call, whose body has no step.
	Unnumbered bool
	// Delay is how long the sink takes to answer.
	Delay time.Duration
}

// Sink receives the runs' calls and checks their number and order.
type Sink struct {
	// URL is where runs send their calls.
	URL    string
	server *http.Server

	mu         sync.Mutex
	calls      Calls
	seen       map[string]uint64 // By run, a bit for each step.
	complete   int
	violations int
	pending    int
	finished   chan time.Time
}

func startSink() (*Sink, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Sink{URL: "http://" + listener.Addr().String(), seen: map[string]uint64{}}
	s.server = &http.Server{Handler: http.HandlerFunc(s.serve)}
	go func() { _ = s.server.Serve(listener) }() // Until the round closes it.
	return s, nil
}

// Require tells the sink what to expect. It comes before the first call.
func (s *Sink) Require(calls Calls) {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls.Count = cmp.Or(calls.Count, Steps)
	s.calls = calls
}

func (s *Sink) serve(w http.ResponseWriter, r *http.Request) {
	var call Call
	if json.NewDecoder(r.Body).Decode(&call) != nil {
		call = Call{} // No step has the number zero, so this counts as a violation.
	}
	time.Sleep(s.record(call))
	w.WriteHeader(http.StatusNoContent)
}

// record notes a call, and returns how long its answer should take.
func (s *Sink) record(call Call) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls.Unnumbered && call.Run != "" {
		call.Step = 1
	}
	if call.Step < 1 || call.Step > s.calls.Count {
		s.violations++
		return 0
	}
	seen, step := s.seen[call.Run], uint64(1)<<(call.Step-1)
	if seen&step != 0 || !s.calls.AnyOrder && seen != step-1 {
		s.violations++
		return 0
	}
	s.seen[call.Run] = seen | step
	if seen|step == 1<<s.calls.Count-1 {
		s.complete++
		if s.pending--; s.pending == 0 {
			s.finished <- time.Now()
		}
	}
	return s.calls.Delay
}

// expect returns a channel that receives the time at which n more runs have finished.
func (s *Sink) expect(n int) <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending, s.finished = n, make(chan time.Time, 1)
	return s.finished
}

// Verify checks that exactly the given number of runs each made the required calls.
func (s *Sink) Verify(runs int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.violations > 0 || s.complete != runs || len(s.seen) != runs {
		return fmt.Errorf("sink: want %d runs, saw %d, %d complete, %d repeated or misordered calls",
			runs, len(s.seen), s.complete, s.violations)
	}
	return nil
}
