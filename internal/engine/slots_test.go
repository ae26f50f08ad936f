package engine_test

import (
	"fmt"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/testenv"
)

// gated has its first run hold a slot for a day, and the others end at once.
func gated(limit string) string {
	return fmt.Sprintf(`{kind: flow, name: gated, on: go, %s steps: [{id: nap, if: payload.n == 0, sleep: 1d}]}`, limit)
}

func TestRaisingConcurrencyAdmitsWaitingRuns(t *testing.T) {
	for name, limit := range map[string]string{"raised": "concurrency: 2,", "removed": ""} {
		t.Run(name, func(t *testing.T) {
			testenv.Databases(t, func(t *testing.T, dsn string) {
				n := startNode(t, dsn, nil)
				n.define(gated("concurrency: 1,"))
				runs := n.send(events("go", 5, numbered)...)
				n.define(gated(limit))
				n.await(core.Succeeded, runs[1:]...)
			})
		})
	}
}

func TestConcurrencyRaisedWhileDownAdmitsAllThatFit(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		n := startNode(t, dsn, nil)
		const held = `{kind: flow, name: held, on: go, concurrency: %d, steps: [{id: nap, if: payload.n < 299, sleep: 1d}]}`
		n.define(fmt.Sprintf(held, 1))
		runs := n.send(events("go", 301, numbered)...)
		n.stop()

		saver := newNode(t, dsn, nil)
		saver.define(fmt.Sprintf(held, 300))
		_ = saver.db.Close()
		startNode(t, dsn, nil).await(core.Succeeded, runs[299:]...)
	})
}
