// Package harness drives workloads against Baton and its peers.
//
// W1 starts runs that each make three calls to a sink. W2 applies state
// transitions to keyed entities. W3 drains a RabbitMQ queue. Each product has a
// program under cmd/. It runs as the driver (load generator and sink) and starts
// the product's server, or a second copy of itself as the app, so that the
// engine's memory and CPU are measured apart from the load.
package harness

import (
	"errors"
	"fmt"
)

const (
	// Steps is the number of sink calls in one W1 run.
	Steps = 3
	// Entities is the number of keyed entities in W2.
	Entities = 2000
	// Clients is the number of concurrent submitters in W1 and W2.
	Clients = 64
)

// Order is the input of a W1 run, about 200 bytes as JSON. ID is its idempotency id.
type Order struct {
	ID       string `json:"id" river:"unique"`
	Customer string `json:"customer"`
	Email    string `json:"email"`
	Amount   int    `json:"amount"`
	Currency string `json:"currency"`
	SKU      string `json:"sku"`
	Address  string `json:"address"`
}

// NewOrder returns an order that meets the condition of W1.
func NewOrder(id string) Order {
	return Order{
		ID: id, Customer: "customer-004217", Email: "ada.lovelace@example.com",
		Amount: 7500, Currency: "EUR", SKU: "SKU-88231-BLUE-XL",
		Address: "12 Analytical Street, London",
	}
}

// IsLarge is the one condition that a W1 run evaluates.
func (o Order) IsLarge() bool { return o.Amount > 5000 }

// Call is the body of one sink call. Step counts from 1.
type Call struct {
	Run  string `json:"run"`
	Step int    `json:"step"`
}

// Edge is one arrow of the W2 state machine.
type Edge struct {
	Event string `json:"event"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// InitialState is the state of an entity that has had no transition.
const InitialState = "created"

var cycle = []Edge{
	{"pay", InitialState, "paid"},
	{"ship", "paid", "shipped"},
	{"reopen", "shipped", InitialState},
}

// ErrRejected reports an event that the entity's current state does not allow.
var ErrRejected = errors.New("transition rejected")

// Transition is a W2 request.
type Transition struct {
	RequestID string `json:"request_id"`
	Entity    string `json:"entity"`
	Event     string `json:"event"`
}

// Edge returns the arrow that the request's event names.
func (t Transition) Edge() (Edge, error) {
	for _, edge := range cycle {
		if edge.Event == t.Event {
			return edge, nil
		}
	}
	return Edge{}, ErrRejected
}

// Entity is the stored state of one key, and the reply to a Transition.
type Entity struct {
	State   string `json:"state"`
	Version int    `json:"version"`
}

// HistoryEntry records one applied transition.
type HistoryEntry struct {
	RequestID string `json:"request_id"`
	Edge
}

// Apply returns the entity after t. The zero Entity is in InitialState.
func (e Entity) Apply(t Transition) (Entity, HistoryEntry, error) {
	if e.Version == 0 {
		e.State = InitialState
	}
	edge, err := t.Edge()
	if err != nil || edge.From != e.State {
		return e, HistoryEntry{}, ErrRejected
	}
	return Entity{edge.To, e.Version + 1}, HistoryEntry{t.RequestID, edge}, nil
}

// EntityKey names entity i, for i in [0, Entities).
func EntityKey(i int) string { return fmt.Sprintf("entity-%04d", i) }
