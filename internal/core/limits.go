package core

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
)

// Limits bounds what definitions and senders may ask of the engine.
type Limits struct {
	// EventBytes bounds an event's data and a target's response.
	EventBytes int
	// Nesting bounds the depth of JSON.
	Nesting int
	// ValueBytes bounds any value that a step computes.
	ValueBytes int
	// LoopItems bounds the list of an each step.
	LoopItems int
	// Spins bounds the steps that a thread takes without waiting.
	Spins int
	// Hops bounds a chain of events that cause events.
	Hops int
	// AllowHosts lists the hosts that run data may name in a URL: "host",
	// "host:port" or "*.domain".
	AllowHosts []string
	// Region is where a phone number without a country code is taken to be.
	Region string
	// Retain is how long a finished run is kept.
	Retain time.Duration
	// Punctual makes each backoff the shortest that its jitter allows, so that a replay is never later than what it replays.
	Punctual bool
}

// DefaultLimits returns the limits of a server with no settings.
func DefaultLimits() Limits {
	return Limits{
		EventBytes: 1 << 20, Nesting: 100, ValueBytes: 16 << 20, LoopItems: 100_000, Spins: 10_000, Hops: 32,
		Region: "CN", Retain: 30 * 24 * time.Hour,
	}
}

const (
	// MaxNameBytes bounds an event's id and source, which are index keys.
	MaxNameBytes = 512
	// MaxTypeBytes bounds an event's type, as RabbitMQ bounds a routing key.
	MaxTypeBytes = 255
	// LanePatience is how long a call waits behind an open breaker.
	LanePatience = 24 * time.Hour

	// earlyWindow is how long before a run began an event may come and still reach its waits.
	earlyWindow = 10 * time.Minute
	// stepsPerChange makes a busy run yield, so that it delays nobody.
	stepsPerChange = 500
	// maxThreads slows nested loops down before their run's record grows large.
	maxThreads = 1024
	// maxCallDepth ends flows that call each other without end.
	maxCallDepth = 32
	// maxEchoes ends a cycle of failures in the flows that handle failures.
	maxEchoes = 2
	// maxLetters bounds the early events kept for one key.
	maxLetters = 1000
	// maxWholeBytes bounds the history that is read to put a loop's output together.
	maxWholeBytes = 256 << 20
	// maxNoteBytes bounds an error message in history.
	maxNoteBytes = 2000
)

// sizeLimit is the most bytes in a value, and the flag that sets it.
type sizeLimit struct {
	bytes int
	flag  string
}

func (l *Limits) eventSize() sizeLimit { return sizeLimit{l.EventBytes, "--max-event-size"} }

func (l *Limits) valueSize() sizeLimit { return sizeLimit{l.ValueBytes, "--max-value-size"} }

func (l *Limits) encode(value any, limit sizeLimit) ([]byte, error) {
	if nests(value, l.Nesting+envelopeDepth) {
		return nil, fmt.Errorf("the value is nested deeper than the limit of %d (--max-nesting)", l.Nesting)
	}
	json := expr.Encode(value)
	if len(json) > limit.bytes {
		return nil, fmt.Errorf("the value is %d bytes, over the limit of %d (%s)", len(json), limit.bytes, limit.flag)
	}
	return json, nil
}

// envelopeDepth leaves room to wrap a payload that is itself nested to the limit.
const envelopeDepth = 8

// nests reports whether a value is nested deeper than depth.
func nests(value any, depth int) bool {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if depth == 0 || nests(item, depth-1) {
				return true
			}
		}
	case map[string]any:
		for _, field := range value {
			if depth == 0 || nests(field, depth-1) {
				return true
			}
		}
	}
	return false
}

func (l *Limits) allows(host string) bool {
	name := host
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		name = host[:i]
	}
	return slices.ContainsFunc(l.AllowHosts, func(allowed string) bool {
		allowed = strings.ToLower(strings.TrimSpace(allowed))
		domain, wild := strings.CutPrefix(allowed, "*.")
		return allowed == host || allowed == name || wild && strings.HasSuffix(name, "."+domain)
	})
}
