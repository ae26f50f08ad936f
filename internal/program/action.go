package program

// Action is an action that a worker or Go code performs.
type Action struct {
	Header
	Description string
	// With is a JSON Schema, and Validate checks a call's input against it.
	With     []byte
	Validate func(with any) error
}

// The prefixes of lanes that the engine tells apart.
const (
	// ActionLane comes before the name of an Action.
	ActionLane = "action:"
	// SQLLane comes before the secret that holds a database's URL.
	SQLLane = "sql:"
)
