package coretest

import (
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
)

// Revise replaces all the definitions of a catalog, as its next revision.
func Revise(last *program.Catalog, texts ...string) (*program.Catalog, error) {
	next, err := compile.Sources(texts...)
	if err != nil {
		return nil, err
	}
	revision := last.Revision + 1
	catalog := &program.Catalog{
		Revision: revision, VarsRevision: revision, Vars: next.Vars, Flows: next.Flows, Retired: slices.Clone(last.Retired),
		Machines: next.Machines, Notifications: next.Notifications, Channels: next.Channels, Contacts: next.Contacts, Targets: next.Targets,
	}
	stamp := func(h *program.Header) { h.Version, h.Revision = revision, revision }
	for flow := range next.Parts() {
		stamp(&flow.Header)
	}
	for _, machine := range next.Machines {
		stamp(&machine.Header)
	}
	for _, notification := range next.Notifications {
		stamp(&notification.Header)
	}
	for flow := range last.Triggered() {
		catalog.Retired = append(catalog.Retired, flow.Listens...)
	}
	return catalog.Index(), nil
}
