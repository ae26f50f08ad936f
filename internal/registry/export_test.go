package registry

import (
	"context"

	"github.com/fsnotify/fsnotify"
)

// Scanner returns the step that WatchDir repeats.
func (r *Registry) Scanner(dir string, notify *fsnotify.Watcher) func(context.Context) (settled bool) {
	return r.newWatcher(dir, notify).scan
}
