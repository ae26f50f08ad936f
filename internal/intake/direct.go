package intake

import (
	"slices"
	"strings"
	"unicode/utf8"

	"baton.example/baton/internal/core"
)

// Fire reads the request that sends an event to one entity: {id, type, data, from}.
func Fire(key string, body []byte, limits core.Limits) (core.Fire, error) {
	var id, typ, data, from []byte
	if err := members(body, limits, []string{"id", "type", "data", "from"}, &id, &typ, &data, &from); err != nil {
		return core.Fire{}, err
	}
	fire, err := newFire(key, id, typ, data, limits)
	if err == nil {
		fire.From, err = asText("from", scalar(from))
	}
	return fire, err
}

func newFire(key string, id, typ, data []byte, limits core.Limits) (core.Fire, error) {
	switch {
	case key == "":
		return core.Fire{}, invalid("key is required")
	case len(key) > core.MaxNameBytes:
		return core.Fire{}, invalid("key is %d bytes long; the limit is %d", len(key), core.MaxNameBytes)
	case !utf8.ValidString(key):
		return core.Fire{}, invalid("key is not UTF-8 text")
	}
	event, err := newEvent(scalar(id), scalar(typ), nil, nil)
	if err == nil && data != nil {
		data, err = checkJSON("data", data, limits)
	}
	return core.Fire{Key: key, ID: event.ID, Type: event.Type, Data: data}, err
}

// Notify reads the request that sends a notification: {id, to, data}.
func Notify(body []byte, limits core.Limits) (m core.Notify, err error) {
	var id, to []byte
	if err = members(body, limits, []string{"id", "to", "data"}, &id, &to, &m.Data); err != nil {
		return m, err
	}
	if m.ID, err = asText("id", scalar(id)); err != nil {
		return m, err
	}
	if m.To, err = Receivers(to, limits); err != nil {
		return m, err
	}
	if m.Data != nil {
		if m.Data, err = checkJSON("data", m.Data, limits); err != nil {
			return m, err
		}
	}
	return m, CheckNames(&core.Event{ID: m.ID})
}

// Receivers reads the JSON of a "to", which may be absent. Null is refused: it is
// most often a lookup that found nobody, and must not reach the default receivers.
func Receivers(json []byte, limits core.Limits) (any, error) {
	if json == nil {
		return nil, nil
	}
	json, err := checkJSON("to", json, limits)
	if err == nil && json == nil {
		err = invalid("to is null: name a receiver, or leave it out")
	}
	return decode(json), err
}

// members finds the named members of a JSON object, which may have no others.
func members(json []byte, limits core.Limits, names []string, values ...*[]byte) (err error) {
	if json = trim(json); !opensWith(json, '{') {
		return invalid("expected a JSON object with the fields %s", strings.Join(names, ", "))
	}
	if malformed := split(json, limits, func(name string, value []byte) bool {
		if i := slices.Index(names, name); i >= 0 {
			*values[i] = value
		} else {
			err = invalid(`unknown field %.80q; the fields are %s, and your own go inside "data"`, name, strings.Join(names, ", "))
		}
		return err == nil
	}); malformed != nil {
		return malformed
	}
	return err
}
