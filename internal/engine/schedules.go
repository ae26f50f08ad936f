package engine

import (
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

// armSchedules sets the cron timer of each flow, at the start and when it is saved.
func (e *Engine) armSchedules() {
	armed := int64(-1)
	e.followCatalog(func(catalog *program.Catalog) error {
		var arms []core.Message
		for name, flow := range catalog.Flows {
			if len(flow.Crons) > 0 && max(flow.Revision, catalog.Unbroken) > armed {
				arms = append(arms, core.Arm{Flow: name})
			}
		}
		if arms != nil {
			if _, err := e.Do(e.life, arms...); err != nil {
				return err
			}
		}
		armed = catalog.Revision
		return nil
	})
}
