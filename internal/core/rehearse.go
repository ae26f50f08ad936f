package core

// Rehearse gives the reply or the refusal that an operation would get, and changes nothing.
type Rehearse struct{ Operate Operate }

func (m Rehearse) apply(outer *tx) {
	outer.current()
	scratch := &tx{World: outer.World}
	m.Operate.apply(scratch)
	outer.change.Reply = scratch.change.Reply
}
