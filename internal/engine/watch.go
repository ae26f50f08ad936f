package engine

import (
	"slices"
	"sync"

	"baton.example/baton/internal/core"
)

// Watch returns a channel that is closed when this node commits the end or the
// failure of a run. Call release when done with it.
func (e *Engine) Watch(run core.ID) (ended <-chan struct{}, release func()) {
	w := &e.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byRun == nil {
		w.byRun = map[core.ID][]chan struct{}{}
	}
	ch := make(chan struct{})
	w.byRun[run] = append(w.byRun[run], ch)
	return ch, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if rest := slices.DeleteFunc(w.byRun[run], func(c chan struct{}) bool { return c == ch }); len(rest) > 0 {
			w.byRun[run] = rest
		} else {
			delete(w.byRun, run)
		}
	}
}

type watchers struct {
	mu    sync.Mutex
	byRun map[core.ID][]chan struct{}
}

func (w *watchers) has(run core.ID) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.byRun[run] != nil
}

func (w *watchers) notify(writes []Write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, write := range writes {
		if run, ok := write.Record.(*core.Run); ok && (run.Status.Final() || run.Status == core.Failed) {
			for _, ch := range w.byRun[run.ID] {
				close(ch)
			}
			delete(w.byRun, run.ID)
		}
	}
}
