// Command library embeds Baton: it adds an action, runs a flow that does it, and prints the result.
package main

import (
	"context"
	"fmt"
	"log"

	"baton.example/baton"
	"baton.example/baton/action"
)

const flow = `
kind: flow
name: welcome
on: user.created
steps:
  - id: hello
    do: greet
    with:
      name: ${payload.name}
output: ${steps.hello}
`

type user struct {
	Name string `json:"name"`
}

func greet(_ context.Context, _ action.Call, in user) (string, error) {
	return "Hello, " + in.Name, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	node, err := baton.Open(ctx, baton.Options{DB: "baton.db", Actions: []action.Action{action.New("greet", "Greet a user.", greet)}})
	if err != nil {
		return err
	}
	defer node.Close(ctx)
	if err := node.Load(ctx, flow); err != nil {
		return err
	}
	accepted, err := node.Publish(ctx, baton.Event{Type: "user.created", Data: user{"Li"}})
	if err != nil {
		return err
	}
	ended, err := node.Wait(ctx, accepted.Runs[0])
	if err == nil {
		fmt.Println(ended.Status, string(ended.Output))
	}
	return err
}
