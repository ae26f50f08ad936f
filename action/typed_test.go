package action_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"baton.example/baton/action"
)

func ExampleNew() {
	type Charge struct {
		Amount json.Number `json:"amount" doc:"In euros."`
		Extra  any         `json:"extra,omitempty"`
	}
	charge := action.New("charge", "Charge a card.", func(_ context.Context, _ action.Call, in Charge) (Charge, error) { return in, nil })
	output, _ := charge.Run(context.Background(), action.Call{}, []byte(`{"amount": 1.10, "extra": [12345678901234567890]}`))
	fmt.Printf("%s\n%s\n", charge.With, output)
	// Output:
	// {"additionalProperties":false,"properties":{"amount":{"description":"In euros.","type":"number"},"extra":{}},"required":["amount"],"type":"object"}
	// {"amount":1.10,"extra":[12345678901234567890]}
}

func TestSchemaFollowsEncodingJSON(t *testing.T) {
	type base struct{ At time.Time }
	type node struct {
		base
		ID     int64 `json:"id,string"`
		Count  *uint
		Next   []node `json:"next,omitzero"`
		Hidden bool   `json:"-"`
	}
	const want = `{"additionalProperties":false,"properties":{"At":{"format":"date-time","type":"string"},` +
		`"Count":{"minimum":0,"type":["integer","null"]},"id":{"type":"string"},"next":{"items":{},"type":"array"}},"required":["id","At"],"type":"object"}`
	if got := action.New("a", "", func(context.Context, action.Call, node) (any, error) { return nil, nil }).With; string(got) != want {
		t.Errorf("got %s", got)
	}
}
