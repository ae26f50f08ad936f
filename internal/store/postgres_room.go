package store

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

// room is a size to which a buffer of the driver is grown before it is filled. The driver
// lets go of its buffers after each use, and growing them by degrees was a third of a server's garbage.
type room int

// room is a little more than the step's arguments take on the wire.
func (s *step) room() room { return room(s.size + 12*len(s.args)*(s.rows+4)) }

// Encode makes room a message of no bytes.
func (r room) Encode(buf []byte) ([]byte, error) { return slices.Grow(buf, int(r)), nil }
func (room) Decode([]byte) error                 { return nil }
func (room) Frontend()                           {}

// roomy is an argument that makes room for itself and those after it.
type roomy struct {
	value any
	room  room
}

func acceptRoomy(types *pgtype.Map) {
	types.TryWrapEncodePlanFuncs = slices.Insert(types.TryWrapEncodePlanFuncs, 0, func(value any) (pgtype.WrappedEncodePlanNextSetter, any, bool) {
		r, ok := value.(roomy)
		return &roomyPlan{}, r.value, ok
	})
}

type roomyPlan struct{ next pgtype.EncodePlan }

func (p *roomyPlan) SetNext(next pgtype.EncodePlan) { p.next = next }

func (p *roomyPlan) Encode(value any, buf []byte) ([]byte, error) {
	r := value.(roomy)
	return p.next.Encode(r.value, slices.Grow(buf, int(r.room)))
}
