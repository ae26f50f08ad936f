package rabbitmq

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/action"
	"baton.example/baton/internal/expr"
)

const (
	// maxNameBytes is AMQP's bound on a routing key, a message id and the name of an exchange or a header.
	maxNameBytes = 255
	// maxHeaderBytes, of JSON, keeps headers within one frame. More would close the connection.
	maxHeaderBytes = 16 << 10
)

// An outgoing is a message and where it goes.
type outgoing struct {
	exchange, key string
	amqp.Publishing
}

// Publish is the publish action. It succeeds once the server has confirmed that
// a queue took the message.
func (b *Brokers) Publish(ctx context.Context, call action.Call) (any, error) {
	name, _ := call.With["broker"].(string)
	p, doc, err := b.publisher(name)
	if err != nil {
		return nil, err
	}
	out, err := outgoingOf(call, doc.Exchange)
	if err != nil {
		return nil, err
	}
	if failure := p.publish(ctx, out, out.exchange == doc.Exchange); failure != nil {
		failure.Err = &explained{"broker " + name + ": " + b.config.explain(doc, failure.Err), failure.Err}
		return nil, failure
	}
	return map[string]any{"id": out.MessageId}, nil
}

// CheckPublish returns the error with which Publish would refuse a call's message, and sends nothing.
func CheckPublish(call action.Call) error {
	_, err := outgoingOf(call, "")
	return err
}

// explained is an error under a text that is safe to show.
type explained struct {
	text  string
	cause error
}

func (e *explained) Error() string { return e.text }
func (e *explained) Unwrap() error { return e.cause }

// publisher returns the sending side of a broker, as the catalog now has it.
func (b *Brokers) publisher(name string) (*publisher, document, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	catalog := b.config.Catalogs.Current()
	doc := document{catalog.Brokers[name], catalog.Vars}
	if b.publishers == nil {
		return nil, doc, &action.Error{Err: errors.New("this node is stopping"), Transient: true}
	}
	if doc.Broker == nil {
		return nil, doc, fmt.Errorf("there is no broker named %.80q", name)
	}
	p := b.publishers[name]
	if p != nil && p.catalog == catalog {
		return p, doc, nil
	}
	// A URL that does not render is for the dial to report.
	if url, _ := b.config.url(doc); p == nil || p.url != url {
		if p != nil {
			go p.link.close()
		}
		p = newPublisher(&b.config, url)
		b.publishers[name] = p
	}
	p.catalog = catalog
	p.doc.Store(&doc)
	return p, doc, nil
}

func outgoingOf(call action.Call, defaultExchange string) (*outgoing, error) {
	exchange, err1 := nameIn(call.With, "exchange", defaultExchange)
	key, err2 := nameIn(call.With, "routing_key", "")
	headers, err3 := headersIn(call.With)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	if call.Traceparent != "" && headers["traceparent"] == nil {
		if headers == nil {
			headers = amqp.Table{}
		}
		headers["traceparent"] = call.Traceparent
	}
	out := &outgoing{exchange, key, amqp.Publishing{
		MessageId: call.IdempotencyKey, DeliveryMode: amqp.Persistent, Timestamp: time.Now(), AppId: "baton", Headers: headers,
	}}
	if len(out.MessageId) > maxNameBytes {
		out.MessageId = fmt.Sprintf("%x", sha256.Sum256([]byte(out.MessageId)))
	}
	if text, ok := call.With["body"].(string); ok {
		out.ContentType, out.Body = "text/plain", []byte(text)
	} else {
		out.ContentType, out.Body = "application/json", expr.Encode(call.With["body"])
	}
	return out, nil
}

// nameIn reads an exchange or a routing key from a call's input.
func nameIn(with map[string]any, field, fallback string) (string, error) {
	value, given := with[field]
	if !given {
		return fallback, nil
	}
	if number, ok := value.(expr.Number); ok {
		value = string(number)
	}
	name, ok := value.(string)
	if !ok {
		return "", fmt.Errorf("%s must be a string", field)
	}
	if len(name) > maxNameBytes {
		return "", fmt.Errorf("%s is %d bytes long; the limit is %d", field, len(name), maxNameBytes)
	}
	return name, nil
}

// headersIn reads a message's headers from a call's input. Booleans and whole
// numbers keep their type, null is left out, and the rest is sent as text.
func headersIn(with map[string]any) (amqp.Table, error) {
	if with["headers"] == nil {
		return nil, nil
	}
	headers, ok := with["headers"].(map[string]any)
	if !ok {
		return nil, errors.New("headers must be an object of names and values")
	}
	if size := len(expr.Encode(headers)); size > maxHeaderBytes {
		return nil, fmt.Errorf("headers are %d bytes long; the limit is %d", size, maxHeaderBytes)
	}
	table := make(amqp.Table, len(headers))
	for name, value := range headers {
		if len(name) > maxNameBytes {
			return nil, fmt.Errorf("a header's name is %d bytes long; the limit is %d", len(name), maxNameBytes)
		}
		if name == "CC" || name == "BCC" {
			return nil, fmt.Errorf("RabbitMQ reads the header %s as more routing keys; publish once for each instead", name)
		}
		number, _ := value.(expr.Number)
		if whole, err := strconv.ParseInt(string(number), 10, 64); err == nil {
			table[name] = whole
		} else if flag, ok := value.(bool); ok {
			table[name] = flag
		} else if text, err := expr.Text(value); err == nil {
			table[name] = text
		}
	}
	return table, nil
}
