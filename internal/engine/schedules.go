package engine

import "baton.example/baton/internal/core"

// armSchedules sets the cron timer of each flow, at the start and when it is saved.
func (e *Engine) armSchedules() {
	armed := int64(-1)
	for e.life.Err() == nil {
		changed, catalog := e.config.Catalogs.Changed(), e.config.Catalogs.Current()
		var arms []core.Message
		for name, flow := range catalog.Flows {
			if len(flow.Crons) > 0 && max(flow.Revision, catalog.Unbroken) > armed {
				arms = append(arms, core.Arm{Flow: name})
			}
		}
		if arms != nil {
			if _, err := e.Do(e.life, arms...); err != nil {
				waitFor(e.life.Done(), beatEvery)
				continue
			}
		}
		armed = catalog.Revision
		select {
		case <-changed:
		case <-e.life.Done():
		}
	}
}
