package core

import (
	"cmp"
	"slices"

	"baton.example/baton/internal/program"
)

// choose sets the side on which a flow meets the event. Both versions of a flow
// get the same answer, so exactly one of them judges it.
func (d *delivery) choose(kind program.Kind, name string) {
	if d.side = d.current(); d.side.Canary != nil {
		d.side = d.Catalog.For(d.stickyKey(kind, name))
	}
}

// stickyKey is the key that the stable version gives the event, or else the key
// that the canary's gives it, or else its identity.
func (d *delivery) stickyKey(kind program.Kind, name string) string {
	for _, side := range []*program.Catalog{d.Catalog, d.Catalog.Canary.Catalog} {
		if version := side.Flow(kind, name, 0); version != nil && version.Key != nil {
			if key, err := d.key(side, version.Key); err == nil {
				return key
			}
		}
	}
	return d.event.Key().Name
}

// offering returns a side if it has a notification, and otherwise the canary's, or nil.
// Whoever asks for a new one by name gets it, since there is no other version to give.
func (tx *tx) offering(side *program.Catalog, notification string) *program.Catalog {
	switch canary := tx.Catalog.Canary; {
	case side.Notifications[notification] != nil:
		return side
	case canary != nil && canary.Notifications[notification] != nil:
		return canary.Catalog
	}
	return nil
}

// side returns the catalog that the run's key now belongs to, for the work that it starts.
func (r *runner) side() *program.Catalog { return r.current().For(cmp.Or(r.Key, r.Event)) }

// triggers returns those that match the event, each flow's from its chosen side.
func (d *delivery) triggers() []program.Match {
	stable := d.current()
	if stable.Canary == nil {
		return stable.Triggers(d.event.Type)
	}
	var matches []program.Match
	for _, side := range []*program.Catalog{stable, stable.Canary.Catalog} {
		for _, match := range side.Triggers(d.event.Type) {
			if d.choose(match.Flow.Kind, match.Flow.Name); d.side == side {
				matches = append(matches, match)
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b program.Match) int { return a.Flow.Compare(b.Flow) })
	return matches
}
