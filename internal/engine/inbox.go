package engine

import (
	"sync"

	"baton.example/baton/internal/core"
)

const (
	// The inbox refuses requests beyond these, which is the engine's back-pressure.
	maxWaitingMessages = 10_000
	maxWaitingBytes    = 64 << 20
	// A batch takes requests until it has this much. Results always all go in.
	maxBatchMessages = 512
	maxBatchBytes    = 8 << 20
	// A batch serves no more tasks once it has touched this many records.
	maxBatchRecords = 4096
	// Up to this many requests are never split to even out the batches.
	minShare = 16
)

// job is messages that are applied in order, in one batch.
type job struct {
	messages []core.Message
	replies  []Reply
	// done is set if a caller waits.
	done chan error
	// ended is set if the message is a call's result.
	ended *ended
	// foreseen lists records that the messages are likely to read.
	foreseen []core.Key
	// loaded counts the leading messages whose records are known to be at hand.
	loaded int
}

func (j *job) bytes() (n int) {
	for _, message := range j.messages {
		switch m := message.(type) {
		case core.Publish:
			n += len(m.Event.Data)
		case core.Fire:
			n += len(m.Data)
		case core.Notify:
			n += len(m.Data)
		case core.Reject:
			n += len(m.Raw.Body)
		}
	}
	return n
}

// inbox is where other goroutines leave work for the loop.
type inbox struct {
	// signal holds a token whenever something has been left.
	signal chan struct{}

	mu              sync.Mutex
	requests        []*job
	messages, bytes int
	results         []*job
	polls           []*poll
	pulse           *pulse
	closed          bool
	// taken is how many requests went into the last batch.
	taken int
}

// mail is what the loop takes from the inbox for one turn.
type mail struct {
	results, requests []*job
	polls             []*poll
	pulse             *pulse
	// closing is true once Stop has been called, and more if requests were left behind.
	closing, more bool
}

func (in *inbox) leave(add func()) {
	in.mu.Lock()
	add()
	in.mu.Unlock()
	select {
	case in.signal <- struct{}{}:
	default:
	}
}

func (in *inbox) addRequest(request *job) (err error) {
	bytes := request.bytes()
	in.leave(func() {
		switch {
		case in.closed:
			err = ErrStopped
		case in.messages >= maxWaitingMessages || in.bytes >= maxWaitingBytes:
			err = ErrBusy
		default:
			in.requests = append(in.requests, request)
			in.messages, in.bytes = in.messages+len(request.messages), in.bytes+bytes
		}
	})
	return err
}

func (in *inbox) addResult(result *job) { in.leave(func() { in.results = append(in.results, result) }) }
func (in *inbox) addPulse(p *pulse)     { in.leave(func() { in.pulse = p }) }
func (in *inbox) close()                { in.leave(func() { in.closed = true }) }

// share is how many of the waiting requests to take. Callers that wait for their
// answers tend to gather in every second batch, and then they and the loop are idle
// by turns. Two even batches let one half work while the other commits.
func (in *inbox) share() int {
	return min(len(in.requests), max(minShare, (in.taken+len(in.requests)+1)/2))
}

// take never waits for a batch to fill: an idle engine adds no delay, and a busy
// one finds more waiting the longer its last commit took.
func (in *inbox) take() mail {
	in.mu.Lock()
	defer in.mu.Unlock()
	n, messages, bytes := 0, 0, 0
	for ; n < in.share() && messages < maxBatchMessages && bytes < maxBatchBytes; n++ {
		messages, bytes = messages+len(in.requests[n].messages), bytes+in.requests[n].bytes()
	}
	m := mail{in.results, in.requests[:n], in.polls, in.pulse, in.closed, n < len(in.requests)}
	in.results, in.requests, in.pulse = nil, append([]*job(nil), in.requests[n:]...), nil
	in.polls, in.taken = nil, n
	in.messages, in.bytes = in.messages-messages, in.bytes-bytes
	return m
}
