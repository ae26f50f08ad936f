package baton_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing/fstest"

	"baton.example/baton"
	"baton.example/baton/action"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// temporary opens a node on a new SQLite file, and loads definitions.
func temporary(ctx context.Context, definitions string, actions ...action.Action) (node *baton.Node, done func()) {
	dir := must(os.MkdirTemp("", "baton"))
	node = must(baton.Open(ctx, baton.Options{DB: filepath.Join(dir, "baton.db"), Actions: actions, Logger: slog.New(slog.DiscardHandler)}))
	if err := node.Load(ctx, definitions); err != nil {
		panic(err)
	}
	return node, func() { _ = errors.Join(node.Close(ctx), os.RemoveAll(dir)) }
}

func ExampleNode_Publish() {
	type Charge struct {
		Order  uint64      `json:"order"`
		Amount json.Number `json:"amount"`
	}
	charge := action.New("charge", "Charge a card.", func(_ context.Context, _ action.Call, in Charge) (string, error) {
		return fmt.Sprint(in.Amount, " for ", in.Order), nil
	})
	ctx := context.Background()
	node, done := temporary(ctx, `
kind: flow
name: checkout
on: order.created
steps:
  - {id: pay, do: charge, with: {order: "${payload.order}", amount: "${payload.amount}"}}
output: ${steps.pay}`, charge)
	defer done()

	accepted := must(node.Publish(ctx, baton.Event{ID: "1", Type: "order.created", Data: Charge{12345678901234567890, "19.90"}}))
	run := must(node.Wait(ctx, accepted.Runs[0]))
	fmt.Println(run.Status, string(run.Output))
	// Output: succeeded "19.90 for 12345678901234567890"
}

const door = `
kind: machine
name: door
states: {shut: {}, open: {}}
transitions:
  - {from: start, event: fitted, to: shut}
  - {from: shut, event: opened, to: open}
  - {from: open, event: closed, to: shut}`

func ExampleNode_Fire() {
	ctx := context.Background()
	node, done := temporary(ctx, door)
	defer done()

	fmt.Println(must(node.Fire(ctx, "door", "front", baton.Event{Type: "fitted"})).State)
	_, err := node.Fire(ctx, "door", "front", baton.Event{Type: "closed"})
	if refusal, ok := errors.AsType[*baton.Error](err); ok {
		fmt.Println(errors.Is(err, baton.ErrRejected), refusal.State, refusal.Allowed)
	}
	// Output:
	// shut
	// true shut [opened]
}

func ExampleNode_Notify() {
	ctx := context.Background()
	node, done := temporary(ctx, `{kind: notification, name: welcome, body: "Hello, ${payload.name}", channels: [inbox]}`)
	defer done()

	accepted := must(node.Notify(ctx, "welcome", baton.Notification{To: map[string]string{"id": "u1"}, Data: map[string]string{"name": "Li"}}))
	fmt.Println(must(node.Wait(ctx, accepted.Runs[0])).Status)
	// Output: succeeded
}

func ExampleNode_LoadFS() {
	ctx := context.Background()
	node, done := temporary(ctx, door)
	defer done()

	err := node.LoadFS(ctx, fstest.MapFS{"flows/a.yaml": {Data: []byte("kind: flow\nname: a\nsteps: [{id: a, do: htp}]")}, "README": {}})
	if refusal, ok := errors.AsType[*baton.Error](err); ok {
		mistake := refusal.Mistakes[0]
		fmt.Println(mistake.File, mistake.Line, mistake.Message)
		fmt.Println(mistake.Hint)
	}
	// Output:
	// flows/a.yaml 3 unknown action "htp"
	// did you mean "http"? (if it is a worker's, start the worker first, or add its kind: action document)
}
