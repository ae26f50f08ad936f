package spec

// Broker is a document of kind broker.
type Broker struct {
	Meta
	URL      Template `spec:"url,required" doc:"The amqp:// or amqps:// address, usually ${secrets.NAME}."`
	Exchange Text     `spec:"exchange" doc:"The topic exchange. The default is baton.events."`
	Queues   []Queue  `spec:"queues,one" doc:"The queues to consume, each apart from the others."`
	ID       Expr     `spec:"id" doc:"An expression over message and body for the event's id. The default is message.id ?? body.event_id."`
	Payload  Expr     `spec:"payload" doc:"An expression over message and body for the event's data. The default is body."`
}

// Queue is one queue of a broker.
type Queue struct {
	Mapping
	Name     Text   `spec:"name,required" doc:"The queue's name."`
	Bind     []Text `spec:"bind,one" doc:"Topic patterns that route from the exchange to the queue."`
	Prefetch Int    `spec:"prefetch" min:"1" max:"65535" doc:"How many deliveries may be in hand. The default is 256."`
	Type     Text   `spec:"type" enum:"quorum,classic" doc:"The type of a queue that Baton has to create. The default is quorum."`
}
