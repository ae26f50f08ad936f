package rabbitmq

import (
	"encoding/hex"
	"fmt"
	"time"
	"unicode/utf8"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/intake"
)

func deliveryOf(d *amqp.Delivery) intake.Delivery {
	return intake.Delivery{
		ID: textOf(d.MessageId), RoutingKey: d.RoutingKey, Exchange: d.Exchange,
		ContentType: d.ContentType, CorrelationID: textOf(d.CorrelationId), Type: d.Type, AppID: d.AppId,
		ContentEncoding: d.ContentEncoding, Timestamp: d.Timestamp, Headers: objectOf(d.Headers), Body: d.Body,
	}
}

// textOf writes bytes that are not UTF-8 in hex, so that binary ids stay distinct.
func textOf(bytes string) string {
	if utf8.ValidString(bytes) {
		return bytes
	}
	return hex.EncodeToString([]byte(bytes))
}

func objectOf(table amqp.Table) map[string]any {
	if len(table) == 0 {
		return nil
	}
	object := make(map[string]any, len(table))
	for name, field := range table {
		object[name] = valueOf(field)
	}
	return object
}

// valueOf turns a field of an AMQP table into a value.
func valueOf(field any) any {
	switch field := field.(type) {
	case nil, bool:
		return field
	case string:
		return textOf(field)
	case []byte:
		return textOf(string(field))
	case time.Time:
		return field.UTC().Format(time.RFC3339)
	case amqp.Decimal:
		return expr.Number(fmt.Sprintf("%de-%d", field.Value, field.Scale))
	case amqp.Table:
		return objectOf(field)
	case []any:
		list := make([]any, len(field))
		for i, item := range field {
			list[i] = valueOf(item)
		}
		return list
	}
	// What remains is a number of some width. NaN and the infinities are not JSON, and stay text.
	text := fmt.Sprint(field)
	if number, err := expr.Decode([]byte(text)); err == nil {
		return number
	}
	return text
}
