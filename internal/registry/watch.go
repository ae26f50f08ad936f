package registry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fsnotify/fsnotify"

	"baton.example/baton/internal/spec"
)

const (
	// settle is how long the files must stay the same before they are saved, so
	// that a half-written file or a half-done checkout is not.
	settle = 200 * time.Millisecond
	// rescan covers what gives no event, such as a network mount or a replaced
	// root, and retries after a storage error.
	rescan = 10 * time.Second
)

// WatchDir keeps loading a directory as it changes, until ctx ends. A bad edit
// leaves the running versions in force, is logged, and shows in DirError.
func (r *Registry) WatchDir(ctx context.Context, dir string) error {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watching %s: %w", dir, err)
	}
	defer notify.Close()
	w := r.newWatcher(dir, notify)
	timer, soon := time.NewTimer(0), true
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
			if soon = !w.scan(ctx); soon {
				timer.Reset(settle)
			} else {
				timer.Reset(rescan)
			}
			continue
		case event := <-notify.Events:
			if event.Op == fsnotify.Write && !isDefinition(event.Name) {
				continue // such as a database or a log in the same directory
			}
		case err := <-notify.Errors:
			r.logger.Warn("file events were lost; reading the directory again", "dir", dir, "error", err)
		}
		if !soon {
			soon = true
			timer.Reset(settle)
		}
	}
}

type watcher struct {
	*Registry
	dir    string
	notify *fsnotify.Watcher
	// seen is the digest of the last scan, and judged that of the last one saved or refused.
	seen, judged string
	// revision is the catalog's at the refusal, since a later save may mend what was missing.
	revision int64
}

// newWatcher goes on from where LoadDir left off, so that a start loads the files once.
func (r *Registry) newWatcher(dir string, notify *fsnotify.Watcher) *watcher {
	w := &watcher{Registry: r, dir: dir, notify: notify}
	if digest := r.loaded.Load(); digest != nil && r.DirError() == nil {
		w.seen, w.judged = *digest, *digest
	}
	return w
}

// scan reads the directory, and reports whether it was as in the scan before.
func (w *watcher) scan(ctx context.Context) (settled bool) {
	t, err := readTree(w.dir)
	for dir := range t.dirs {
		_ = w.notify.Add(dir) // if it is gone, or watches have run out, rescan covers it
	}
	digest := t.digest()
	if err != nil {
		digest += err.Error()
	}
	if digest != w.seen {
		w.seen = digest
		return false
	}
	before := w.Current().Revision
	if digest == w.judged && (w.DirError() == nil || before == w.revision) {
		return true
	}
	if err == nil {
		err = w.saveDir(ctx, t.files)
	}
	if ctx.Err() != nil {
		return true
	}
	w.judged, w.revision = "", before
	if _, refused := errors.AsType[spec.Problems](err); refused || err == nil {
		w.judged = digest
	}
	w.report(err, before)
	return true
}

func (w *watcher) report(err error, before int64) {
	previous := w.DirError()
	switch revision := w.Current().Revision; {
	case err == nil && (previous != nil || revision != before):
		w.logger.Info("definitions reloaded", "dir", w.dir, "revision", revision)
	case err != nil && (previous == nil || previous.Error() != err.Error()):
		w.logger.Error("definitions not reloaded; the running versions stay in force", "dir", w.dir, "error", err.Error())
	}
	w.dirErr.Store(&err)
	w.logDrift(w.dir)
}
