package history

import (
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// Origin addresses the entity, dead letter or run that one of Baton's own events
// came from. There is none for an alert, a cron tick or a state's timeout.
func Origin(e *core.Event) (key core.Key, ok bool) {
	if e.Source != core.Source {
		return key, false
	}
	field := func(name string) string {
		value, _ := expr.DecodeField(e.Data, name)
		text, _ := value.(string)
		return text
	}
	switch e.Type {
	case "baton.entity.overdue":
		if e.Cause.Run == 0 {
			return core.EntityKey(field("machine"), field("key")), true
		}
	case "baton.dead_letter.added":
		if id, err := core.ParseID(field("id")); err == nil {
			return core.DeadLetterKey(id), true
		}
	}
	return core.RunKey(e.Cause.Run), e.Cause.Run != 0
}

// Deleted reports whether an event's origin is gone, given what is now stored at its address.
func Deleted(origin core.Record, e *core.Event) bool {
	if entity, ok := origin.(*core.Entity); ok {
		return !entity.Exists() || entity.ID > e.Seq // A key can come back into use.
	}
	return origin == nil
}
