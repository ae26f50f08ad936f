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

func TestAWholeNumberFitsAnInteger(t *testing.T) {
	type base struct{ Count *uint8 }
	type node struct {
		base
		N      int64            `json:"n"`
		Amount json.Number      `json:"amount,omitempty"`
		Stock  map[string][]int `json:"stock,omitempty"`
		Next   *node            `json:"next,omitempty"`
	}
	echo := action.New("echo", "", func(_ context.Context, _ action.Call, in node) (node, error) { return in, nil })
	const want = `{"Count":0,"n":3,"amount":3.0,"stock":{"a":[1000,-2]},"next":{"Count":null,"n":9007199254740993}}`
	got, err := echo.Run(t.Context(), action.Call{}, []byte(`{"Count": 0.0, "n": 3.0, "amount": 3.0, "stock": {"a": [1e3, -2.00]}, "next": {"n": 9007199254740993.0}}`))
	if string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	for _, n := range []string{"3.5", "3.00000000000000000001", "1e19", "1e999999", "1e-999999"} {
		if got, err := echo.Run(t.Context(), action.Call{}, []byte(`{"n": `+n+`}`)); err == nil {
			t.Errorf("%s became %s", n, got)
		}
	}
}
