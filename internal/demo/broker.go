package demo

import (
	"context"
	"encoding/json"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/expr"
)

// Producer sends events as the shop's own services would: through RabbitMQ.
type Producer struct {
	conn    *amqp.Connection
	channel *amqp.Channel
}

const exchange = "baton.events"

// Dial connects, and stands in for the warehouse, whose queue the example publishes to.
func Dial(url string) (*Producer, error) {
	if _, err := amqp.ParseURI(url); err != nil || expr.CheckURL(url) != nil {
		return nil, errors.New("the RabbitMQ URL cannot be read") // The error would quote its password.
	}
	conn, err := amqp.Dial(url)
	if err != nil {
		return nil, err
	}
	p := &Producer{conn: conn}
	if err := p.declare(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return p, nil
}

func (p *Producer) declare() (err error) {
	if p.channel, err = p.conn.Channel(); err != nil {
		return err
	}
	if err := p.channel.ExchangeDeclare(exchange, amqp.ExchangeTopic, true, false, false, false, nil); err != nil {
		return err
	}
	warehouse, err := p.channel.QueueDeclare("", false, true, true, false, amqp.Table{amqp.QueueMaxLenArg: 100})
	if err != nil {
		return err
	}
	return p.channel.QueueBind(warehouse.Name, "fulfilment.requested", exchange, false, nil)
}

// Send is a Send.
func (p *Producer) Send(ctx context.Context, id, eventType string, data map[string]any) error {
	body, err := json.Marshal(map[string]any{"event_id": id, "event_type": eventType, "data": data})
	if err != nil {
		return err
	}
	return p.channel.PublishWithContext(ctx, exchange, eventType, false, false, amqp.Publishing{ContentType: "application/json", Body: body})
}

// Close disconnects.
func (p *Producer) Close() error { return p.conn.Close() }
