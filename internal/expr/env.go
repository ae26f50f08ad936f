package expr

// Root is a name that an expression can start from.
type Root uint8

// The roots. Which of them an expression may use is its [Scope].
const (
	Payload Root = iota
	Event
	Steps
	Data
	Vars
	Now
	Item
	Index
	Error
	Result
	IdempotencyKey
	Entity
	Message
	Body
	Headers
	Secrets
	AckURL
	Receiver
	rootCount
)

var rootNames = [rootCount]string{
	"payload", "event", "steps", "data", "vars", "now", "item", "index", "error", "result",
	"idempotency_key", "entity", "message", "body", "headers", "secrets", "ack_url", "receiver",
}

// String returns the root as an expression spells it.
func (r Root) String() string { return rootNames[r] }

// Env holds the value of each root. env[Now] holds a time.Time, and
// env[Secrets] is never read.
type Env [rootCount]any

// Scope is a set of roots.
type Scope uint32

// ScopeOf returns the set of the given roots.
func ScopeOf(roots ...Root) Scope { return Scope(0).With(roots...) }

// With returns s and the given roots.
func (s Scope) With(roots ...Root) Scope {
	for _, r := range roots {
		s |= 1 << r
	}
	return s
}

// Has reports whether r is in s.
func (s Scope) Has(r Root) bool { return s&(1<<r) != 0 }

func (s Scope) names() []string {
	var names []string
	for r := range rootCount {
		if s.Has(r) {
			names = append(names, r.String())
		}
	}
	return names
}

// Read is one use of a root. Anything at or below Path may be read.
type Read struct {
	Root Root
	// Path holds the constant field names that follow the root, up to the first
	// index or computed name.
	Path []string
	// Optional says that ?., ?? or in expects some part of Path to be absent.
	Optional bool
}
