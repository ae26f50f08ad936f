package engine

import (
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

// fillSlots admits the runs that wait for a flow's concurrency once a save has
// raised it. Otherwise they would wait until another run of the flow began or ended.
func (e *Engine) fillSlots() {
	var filled map[string]*program.Flow
	e.followCatalog(func(catalog *program.Catalog) error {
		var admits []core.Message
		for name, flow := range catalog.Flows {
			if old := filled[name]; flow.Version > 1 && (old == nil || old.Version != flow.Version) {
				admits = append(admits, core.Admit{Flow: name})
			}
		}
		if err := e.admitAll(admits); err != nil {
			return err
		}
		filled = catalog.Flows
		return nil
	})
}

// admitAll repeats each message for as long as more runs fit, since one admits only so many.
// It sends a batch at a time, or a large catalog would fill the inbox.
func (e *Engine) admitAll(admits []core.Message) error {
	for len(admits) > 0 {
		sent := admits[:min(len(admits), maxBatchMessages)]
		replies, err := e.Do(e.life, sent...)
		if err != nil {
			return err
		}
		admits = admits[len(sent):]
		for i, reply := range replies {
			if more, _ := reply.Value.(bool); more {
				admits = append(admits, sent[i])
			}
		}
	}
	return nil
}
