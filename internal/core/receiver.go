package core

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/address"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Receiver is a person as the channels know them. Every value is a string.
type Receiver map[string]any

// AddressFields are those by which Baton itself knows a receiver, best first.
var AddressFields = []string{"id", "phone", "email"}

// maxReceivers bounds the receivers of one notification.
const maxReceivers = 1000

// Receivers reads a "to": a contact's name, an object, or a list of those.
// Nil is one receiver with no address, which suits a group chat.
func Receivers(catalog *program.Catalog, to any, region string) ([]Receiver, error) {
	list, isList := to.([]any)
	switch {
	case to == nil:
		return []Receiver{{}}, nil
	case !isList:
		list = []any{to}
	case len(list) == 0:
		return nil, errors.New("the list is empty")
	case len(list) > maxReceivers:
		return nil, fmt.Errorf("there are %d receivers, over the limit of %d", len(list), maxReceivers)
	}
	var receivers []Receiver
	seen := map[string]bool{}
	for _, item := range list {
		receiver, err := readReceiver(catalog, item, region)
		if err != nil {
			return nil, err
		}
		if identity := receiver.Identity(); !seen[identity] {
			seen[identity], receivers = true, append(receivers, receiver)
		}
	}
	return receivers, nil
}

func readReceiver(catalog *program.Catalog, item any, region string) (Receiver, error) {
	fields, isObject := item.(map[string]any)
	if name, isName := item.(string); isName && catalog.Contacts[name] != nil {
		fields = catalog.Contacts[name].Fields
	} else if !isObject {
		return nil, fmt.Errorf(`there is no contact %s; for anyone else give an object, such as {"id": ..., "phone": ..., "email": ...}`, expr.Encode(item))
	}
	receiver := make(Receiver, len(fields))
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if fields[field] == nil || fields[field] == "" {
			continue
		}
		text, err := expr.Key(fields[field])
		switch lower := strings.ToLower(field); {
		case err != nil:
		case fields[lower] == nil && slices.Contains(AddressFields, lower): // It would get past the blocklist and the limit.
			err = fmt.Errorf("write it as %s", lower)
		case field == "phone":
			text, err = address.Phone(text, region)
		case field == "email":
			text, err = address.Email(text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
		receiver[field] = text
	}
	return receiver, nil
}

// Identity is what the receiver's limit is counted under, and "" for one with no address.
func (r Receiver) Identity() string {
	for _, field := range AddressFields {
		if text, ok := r[field].(string); ok {
			return text
		}
	}
	if len(r) == 0 {
		return ""
	}
	return string(expr.Encode(map[string]any(r)))
}
