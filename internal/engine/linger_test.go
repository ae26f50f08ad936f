package engine_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
)

func TestOnlyAnEndThatNobodyAwaitsIsPutOff(t *testing.T) {
	answer := make(chan struct{})
	n := newNode(t, filepath.Join(t.TempDir(), "baton.db"), func(context.Context, action.Call) (any, error) {
		<-answer
		return nil, nil
	})
	defer n.db.Close()
	n.define(twoCalls)
	turn := n.Turns()
	start := func(id string) core.ID {
		runs := make(chan []core.ID)
		go func() { runs <- n.send(event("go", id, "{}")) }()
		turn(true)
		return receive(t, runs)[0]
	}
	answerCall := func() time.Duration {
		answer <- struct{}{}
		return turn(true)
	}
	want := func(what string, id core.ID, pages int64) {
		t.Helper()
		if got := n.run(id).Pages; got != pages {
			t.Fatalf("%s: %d changes of the run are committed, want %d", what, got, pages)
		}
	}

	first := start("first")
	answerCall()
	want("a result that leads to a call", first, 2)
	if rest := answerCall(); rest > time.Millisecond {
		t.Errorf("the loop would rest for %s with a result in hand", rest)
	}
	want("a result that ends the run", first, 2)
	second := start("second")
	want("the next commit", first, 3)

	answerCall()
	answerCall()
	turn(false)
	want("the next turn, with nothing else to commit", second, 3)

	watched := start("watched")
	_, release := n.Watch(watched)
	defer release()
	answerCall()
	answerCall()
	want("the end of a watched run", watched, 3)
}
