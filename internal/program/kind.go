package program

// Kind is a kind of definition that has runs. The numbers are stored.
type Kind uint8

// The kinds.
const (
	FlowKind Kind = iota
	MachineKind
	NotificationKind
)

// String is the name of the kind in a document.
func (k Kind) String() string { return [...]string{"flow", "machine", "notification"}[k] }
