package program

import "baton.example/baton/internal/expr"

// Broker is a RabbitMQ server that Baton consumes from and publishes to.
type Broker struct {
	Header
	// URL reads only vars and secrets.
	URL      *expr.Template
	Exchange string
	Queues   []BrokerQueue
	// ID and Payload read message, body and vars. Nil asks for the default.
	ID, Payload *expr.Expr
}

// BrokerQueue is one queue that a broker's consumer drains.
type BrokerQueue struct {
	Name     string
	Bind     []string
	Prefetch int
	// Classic declares a classic queue in place of a quorum queue.
	Classic bool
}

// Hook is an HTTP entrance for a sender that cannot be changed.
type Hook struct {
	Header
	// Type, ID and Payload read headers, body and vars. ID and Payload may be nil.
	Type, ID, Payload *expr.Expr
	// Exactly one of Token and HMACSecret is set. They read only vars and secrets.
	Token, HMACSecret *expr.Template
	HMACHeader        string
}

// Target bounds the calls that one node makes on a lane.
type Target struct {
	Header
	Concurrency int
	// PerSecond is the rate limit. Zero is no limit.
	PerSecond float64
}

// IsCredentialHeader reports whether a header, named in lower case, is kept from a hook's expressions.
func IsCredentialHeader(name string) bool {
	return name == "authorization" || name == "proxy-authorization" || name == "cookie"
}
