package engine

import "baton.example/baton/internal/program"

// followCatalog hands over the catalog at the start and after each save, until the engine stops.
// After an error it does so again, with whichever catalog is current by then.
func (e *Engine) followCatalog(adopt func(*program.Catalog) error) {
	for e.life.Err() == nil {
		changed := e.config.Catalogs.Changed() // It comes first, so that no save is missed.
		if err := adopt(e.config.Catalogs.Current()); err != nil {
			waitFor(e.life.Done(), beatEvery)
			continue
		}
		select {
		case <-changed:
		case <-e.life.Done():
		}
	}
}
